"""A methods paragraph, which speaks only of what the results hold, and its references."""

import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import groupby

from facebench.embeddings.conventions import CONVENTIONS
from facebench.exports.context import Context
from facebench.exports.latex_text import escape, prose
from facebench.plots.contents import metrics_in
from facebench.plots.plot import Entry
from facebench.scoring.losses import LOSSES
from facebench.scoring.metric import Metric
from facebench.scoring.result import Result

VERSION = version("facebench")
SOFTWARE = f"""@misc{{facebench,
  key = {{facebench}},
  title = {{{{facebench}}: an evaluation server for face-analysis benchmarks}},
  note = {{Version {VERSION}}}
}}"""
CITATION_KEY = re.compile(r"^\s*@\w+\s*\{\s*([\w:./+-]+)\s*,", re.ASCII | re.MULTILINE)


def references(context: Context) -> str:
    """The dataset's BibTeX is LaTeX already, save for characters that would stop pdflatex."""
    dataset = re.sub(r"[^\0-\x7f\s]+", lambda found: escape(found[0]), context.bibtex.strip())
    return f"{dataset}\n\n{SOFTWARE}\n".lstrip()


def paragraph(context: Context, entries: Sequence[Entry], *, compared: bool) -> str:
    """In LaTeX, one sentence a line."""
    keys = ",".join(CITATION_KEY.findall(context.bibtex))
    trials = max(entry.result.trials for entry in entries)
    opening = (
        f"We evaluate on {prose(context.dataset)}{keys and _cite(keys)} under the protocol "
        f"``{prose(context.protocol)}'' ({trials:,} trials), "
        f"scored with facebench {VERSION}{_cite('facebench')}."
    )
    return "\n".join([opening, *map(prose, _sentences(context, entries, compared=compared))]) + "\n"


def _cite(keys: str) -> str:
    return rf"~\cite{{{keys}}}"


def _conventions(metrics: Sequence[Metric]) -> Iterator[str]:
    """Neighbours whose sentences differ only in the metric's name share one."""
    for rest, group in groupby(metrics, lambda metric: metric.convention.removeprefix(metric.title)):
        *others, last = group
        titles = ", ".join(metric.title for metric in others)
        yield f"Each of {titles} and {last.title}{rest}" if others else last.convention


def _sizes(result: Result) -> Iterator[str]:
    if pairs := result.series.get("pairs"):
        yield f"The trials are {pairs['genuine'][0]:,} genuine and {pairs['impostor'][0]:,} impostor pairs."
    if probes := result.series.get("probes"):
        for subjects, mated, strangers in zip(
            probes["subjects"], probes["mated"], probes["strangers"], strict=True
        ):
            searched = f"{mated:,} probes of those subjects and {strangers:,} strangers"
            yield f"A gallery of {subjects:,} subjects is searched for {searched}."
        if len(probes["subjects"]) > 1:
            yield "Each value is the mean over the galleries."
    elif gallery := result.series.get("gallery"):
        yield f"The gallery holds {gallery['images'][0]:,} images of {gallery['subjects'][0]:,} subjects."


def _sentences(context: Context, entries: Sequence[Entry], *, compared: bool) -> Iterator[str]:
    results = [entry.result for entry in entries]
    if context.stamp:
        yield f"{context.stamp}."
    if context.own:
        yield "The protocol is facebench's own: the dataset's authors do not define it."
    yield from _conventions(metrics_in(results[0].task, results, context.primary))
    yield from dict.fromkeys(note for each in results for note in each.notes if note.startswith(CONVENTIONS))
    yield from _sizes(results[0])
    if any(result.slices for result in results):
        yield "A slice pools its trials."
        sliced = metrics_in(results[0].task, (part for result in results for part in result.slices), None)
        if any(metric.slice_title for metric in sliced):
            has_auc = any(metric.key == "auc" for metric in sliced)
            own = "AUC, EER and TAR at FAR" if has_auc else "rates at an own FAR or FPIR"
            yield f"Its {own} come from its own ROC; other rates use shared thresholds."
        held = {key for result in results for part in result.slices for key in part.metrics}
        yield from _conventions([metric for metric in LOSSES if metric.key in held])
    if any(each.ci for result in results for part in result.differentials for each in part.metrics.values()):
        yield "Ratios, gaps and deviations between groups have simultaneous (Bonferroni) intervals."
    if any(metric_value.ci for result in results for metric_value in result.metrics.values()):
        yield (
            "The 95% intervals take the subject as the sampling unit, or the trial where no subjects are "
            "named; they cover the sampling of the test set, not the variation between training runs."
        )
    if compared:
        yield "Methods are compared by a two-sided test of their paired difference on the same trials."
    if context.decimals:
        yield f"The labels are sealed, so values are disclosed to {context.decimals} decimals only."
    for entry in entries:
        if not entry.result.complete:
            yield f"{entry.name} covers only some folds ({entry.result.trials:,} trials) and is not ranked."
        if entry.result.failures:
            yield f"{entry.name} found no face in {entry.result.failures:,} of the trials."
