"""A paper bundle: tables, vector plots with their data, references, methods and a document of them all."""

import hashlib
import json
from collections.abc import Iterator, Sequence

from facebench.exports import methods
from facebench.exports.context import Context
from facebench.exports.formats import FORMATS
from facebench.exports.latex_text import escape, prose
from facebench.exports.names import slugs
from facebench.exports.paper_tables import PaperTables
from facebench.plots.plot import Entry, Plot
from facebench.plots.registry import overlays_for, plots_for
from facebench.scoring.result import Comparison

MANIFEST = "facebench.json"
MAIN = r"""%% pdflatex main && bibtex main && pdflatex main && pdflatex main
\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\emergencystretch}{3em}
\begin{document}
\section*{%(title)s}
\input{methods}

%(tables)s
\clearpage
%(plots)s
%(hashes)s
\bibliographystyle{plain}
\bibliography{references}
\end{document}
"""
# Not floats, of which LaTeX can hold back only so many.
PLOT = r"""\begin{minipage}[t]{0.48\linewidth}
\includegraphics[width=\linewidth]{plots/%(name)s.pdf}\par
{\footnotesize\textbf{%(title)s.} %(caption)s\par}\bigskip
\end{minipage}"""


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def bundle(
    context: Context, entries: Sequence[Entry], comparisons: Sequence[Comparison] = ()
) -> dict[str, bytes]:
    """Each file by its path. `comparisons` are the first entry minus each of the others, in their order."""
    from facebench.plots.render import render

    names = slugs(entry.name for entry in entries)
    texts = {
        "methods.tex": methods.paragraph(context, entries, compared=bool(comparisons)),
        "references.bib": methods.references(context),
    }
    for key in ("tex", "csv"):
        for name, sheet in PaperTables(context, entries, comparisons, printed=key == "tex").by_name().items():
            texts[f"tables/{name}.{key}"] = FORMATS[key].write(sheet)
    for name, entry in zip(names, entries, strict=True):
        texts[f"results/{name}.json"] = json.dumps(entry.result.to_json()) + "\n"

    files, plots = {}, []
    for name, title, plot, drawn in _plots(context, dict(zip(names, entries, strict=True))):
        files[f"plots/{name}.pdf"] = render(plot, drawn, format="pdf", stamp=context.stamp)
        files[f"plots/{name}.csv"] = render(plot, drawn, format="csv")
        plots.append(PLOT % {"name": name, "title": prose(title, 300), "caption": prose(plot.caption)})
    tables = [path for path in texts if path.startswith("tables/") and path.endswith(".tex")]
    texts["main.tex"] = MAIN % {
        "title": prose(context.title, 300),
        "tables": "\n".join(rf"\input{{{path}}}" for path in tables),
        "plots": "\n".join(
            "\\noindent" + "\\hfill\n".join(plots[start : start + 2]) + "\n"
            for start in range(0, len(plots), 2)
        ),
        "hashes": _hashes(context, entries),
    }
    files |= {path: text.encode() for path, text in texts.items()}
    scored = [
        {"name": entry.name, "file": entry.digest, "result": f"results/{name}.json"}
        for name, entry in zip(names, entries, strict=True)
    ]
    about = {"dataset": context.dataset, "protocol": context.protocol, "truth": context.truth_digest}
    return with_manifest(files, **about, methods=scored)


def with_manifest(files: dict[str, bytes], **about: object) -> dict[str, bytes]:
    digests = {path: digest(content) for path, content in files.items()}
    manifest = {"facebench": methods.VERSION, **about, "files": digests}
    return files | {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}


def _plots(context: Context, entries: dict[str, Entry]) -> Iterator[tuple[str, str, Plot, list[Entry]]]:
    """File name, title, plot and the entries in it: together where a plot allows, else one by one."""
    together: dict[str, Plot] = {}
    if len(entries) > 1:
        for entry in entries.values():
            for plot in overlays_for(entry.result, context.primary):
                together.setdefault(plot.key, plot)
    for key, plot in together.items():
        yield key, plot.title, plot, list(entries.values())
    for name, entry in entries.items():
        for plot in plots_for(entry.result, context.primary):
            if len(entries) == 1:
                yield plot.key, plot.title, plot, [entry]
            elif not plot.overlay:
                yield f"{plot.key}_{name}", f"{plot.title}: {entry.name}", plot, [entry]


def _hashes(context: Context, entries: Sequence[Entry]) -> str:
    known = [("The truth", context.truth_digest), *((entry.name, entry.digest) for entry in entries)]
    lines = [
        rf"\noindent {prose(name, 300)}: \texttt{{\small {escape(sha)}}}\par" for name, sha in known if sha
    ]
    return "\n".join([r"\section*{SHA-256}\raggedright", *lines]) if lines else ""
