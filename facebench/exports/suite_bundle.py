"""A suite's paper bundle: its table, a methods paragraph with references, and every result."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from facebench.exports import methods
from facebench.exports.bundle import MAIN, with_manifest
from facebench.exports.context import Context
from facebench.exports.latex_text import prose
from facebench.exports.names import slugs

if TYPE_CHECKING:
    from facebench.api.suite_results import SuiteTable


def suite_bundle(table: "SuiteTable", digests: Mapping[str, Mapping[str, str]]) -> dict[str, bytes]:
    """Each file by its path. `digests` are those of the scored files, by method and protocol."""
    suite = table.suite
    bibtex = "\n\n".join(dict.fromkeys(each.dataset.bibtex for each in suite.protocols.values()))
    texts = {
        "tables/suite.tex": table.to_latex(),
        "tables/suite-intervals.tex": table.to_latex(intervals=True),
        "tables/suite.md": table.to_markdown(),
        "tables/suite.csv": table.to_csv(),
        "tables/suite.json": json.dumps(table.to_json()) + "\n",
        "methods.tex": _paragraph(table),
        "references.bib": methods.references(Context(dataset="", protocol="", primary="", bibtex=bibtex)),
    }
    inputs = "\n".join(
        rf"\input{{{path}}}" for path in texts if path.startswith("tables/") and path.endswith(".tex")
    )
    texts["main.tex"] = MAIN % {"title": prose(suite.title, 300), "tables": inputs, "plots": "", "hashes": ""}
    scored = []
    for method, method_slug in zip(table.results, slugs(table.results), strict=True):
        for name, slug in zip(suite.protocols, slugs(suite.protocols), strict=True):
            if result := table.results[method].results.get(name):
                path = f"results/{method_slug}_{slug}.json"
                texts[path] = json.dumps(result.to_json()) + "\n"
                scored.append(
                    {"name": method, "protocol": name, "file": digests[method][name], "result": path}
                )
    truths = {name: each.spec.truth.digest for name, each in suite.protocols.items()}
    return with_manifest({path: text.encode() for path, text in texts.items()}, truths=truths, methods=scored)


def _paragraph(table: "SuiteTable") -> str:
    """In LaTeX, one sentence a line."""
    protocols, ranking = table.suite.protocols, table.suite.ranking
    named = []
    for name, each in protocols.items():
        keys = ",".join(methods.CITATION_KEY.findall(each.dataset.bibtex))
        about = f"{each.spec.title}, {len(each.trials):,} trials"
        named.append(prose(name) + (keys and rf"~\cite{{{keys}}}") + f" ({prose(about)})")
    sentences = [
        *(f"The protocol of {name} is facebench's own." for name, each in protocols.items() if each.spec.own),
        *dict.fromkeys(column.metric.convention for column in ranking.columns),
        ranking.metric.convention,
        "The 95% intervals cover the sampling of the test sets, not the variation between training runs.",
    ]
    if any(row.interval for row in table.rows):
        sentences.append(
            "A rank interval holds the ranks that paired tests against the other methods allow, after Holm's "
            "correction."
        )
    opening = (
        rf"We evaluate on {', '.join(named)}, scored with facebench {methods.VERSION}~\cite{{facebench}}."
    )
    return "\n".join([opening, *map(prose, sentences)]) + "\n"
