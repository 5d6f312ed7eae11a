"""Makes and saves a submission's stored results, from its stored answers."""

import io
import math

import numpy as np

from benchmark.models import TruthVersion
from evaluation.embeddings.answering import make_answers
from evaluation.models import Gap, Split, Status, StoredResult, Submission, Work
from evaluation.results.disclosure import sort_key
from evaluation.results.storing import store
from evaluation.submissions.answers import answers, splits_of
from evaluation.submissions.rules import is_closed
from facebench.metrics.version import SCORING_VERSION
from facebench.scoring.distances import with_distances
from facebench.scoring.result import Json, MetricValue, Result, values_from_json
from facebench.tables.problems import Rejected

# In a home of format 1, only this note tells that a file's heading made its scores distances.
BY_HEADING = "Read the scores as distances, as their column's name says."


def lacking(submission: Submission) -> dict[Work, list[TruthVersion]]:
    """The versions that a scored submission needs a new result on, by the kind of job that makes it."""
    if submission.status != Status.SCORED or not submission.values_file:
        return {}
    protocol = submission.protocol
    results = list(submission.results.values_list("truth", "format", "gap"))
    held = {version for version, _, _ in results}
    outdated = {version for version, format, gap in results if format < SCORING_VERSION and not gap}
    shown = filter(None, dict.fromkeys([protocol.truth, protocol.contest_truth]))
    coming = protocol.next_truth
    needs = {
        Work.UPLOAD: [] if protocol.truth_id in held else [protocol.truth],
        Work.CORRECTION: [coming] if coming and coming.id not in held - outdated else [],
        Work.UPGRADE: [version for version in shown if version.id in outdated],
    }
    return {kind: versions for kind, versions in needs.items() if versions}


def scored(submission: Submission, version: TruthVersion) -> list[StoredResult]:
    """One unsaved result for each split. Raises Rejected where the answers do not cover the trials."""
    task, results = version.task, []
    if submission.metric:
        make_answers(submission, version)
    for split in splits_of(version):
        result, sampling_error_of = task.assess(*answers(submission, version, split))
        stored = _stored(
            submission, version, split, with_distances(result) if _gave_distances(submission) else result
        )
        if stored.sort_key is not None and split != Split.PUBLIC:
            packed = io.BytesIO()
            np.save(packed, sampling_error_of(version.primary))
            stored.sampling_error = packed.getvalue()
        results.append(stored)
    return results


def _gave_distances(submission: Submission) -> bool:
    polarity = submission.reading.polarity if submission.reading else submission.polarity
    return polarity == "distance" or submission.metric == "euclidean" or BY_HEADING in submission.notes


def rescored(submission: Submission, version: TruthVersion) -> list[StoredResult]:
    try:
        return scored(submission, version)
    except Rejected:
        return without_values(submission, version)


def without_values(submission: Submission, version: TruthVersion) -> list[StoredResult]:
    """For a submission that answered a shorter list than the one that its protocol goes back to."""
    task = version.task
    metrics = {metric.key: MetricValue(None, str(Gap.UNANSWERED.label)) for metric in task.metrics}
    result = Result(task.name, version.trials, metrics)
    return [_stored(submission, version, split, result, Gap.UNANSWERED) for split in splits_of(version)]


def carried(earlier: StoredResult, version: TruthVersion) -> StoredResult:
    """The last result of a submission whose answers are gone. Its parts would not fit the new version."""
    absent = {version.primary: MetricValue(None, str(Gap.GONE.label))}
    kept = {name: earlier.details[name] for name in ("task", "trials", "failures", "complete")}
    result = Result(**kept, metrics=absent | dict(values_from_json(earlier.metrics)))
    return _stored(earlier.submission, version, earlier.split, result, Gap.GONE)


def _stored(
    submission: Submission, version: TruthVersion, split: str, result: Result, gap: str = ""
) -> StoredResult:
    details = result.to_json()
    return StoredResult(
        submission=submission,
        truth=version,
        split=split,
        format=SCORING_VERSION,
        gap=gap,
        sort_key=sort_key(result, version, split),
        submitted_at=submission.created_at,
        metrics=details.pop("metrics"),
        series=details.pop("series"),
        details=details,
        sampling_error=b"",
    )


def save_results(submission: Submission, results: list[StoredResult]) -> None:
    """Each takes the place of any earlier result on its version. Call it under the protocol's lock."""
    protocol = submission.protocol
    found = submission.results.filter(truth__in={result.truth_id for result in results})
    earlier = {(each.truth_id, each.split): each for each in found.defer("series", "sampling_error")}
    for result in results:
        if old := earlier.get((result.truth_id, result.split)):
            result.id, result.best, result.attempts = old.id, old.best, old.attempts
            if is_closed(protocol, None) or (result.truth.sealed and protocol.revealed_at):
                _keep_values(old, result)
        store(result)


def _keep_values(old: StoredResult, new: StoredResult) -> None:
    """Newer scoring code may add metrics to a closed contest and change its intervals, and nothing else."""
    if not _same(old.sort_key, new.sort_key):
        new.sampling_error = b""
    new.sort_key = old.sort_key
    new.metrics = _with_values(old.metrics, new.metrics)
    earlier = old.details | {"slices": old.slices.values("by", "value", "metrics")}
    for parts, names in ("folds", ["fold"]), ("slices", ["by", "value"]):
        before = {tuple(map(part.get, names)): part["metrics"] for part in earlier[parts]}
        for part in new.details[parts]:
            part["metrics"] = _with_values(before.get(tuple(map(part.get, names)), {}), part["metrics"])


def _with_values(old: Json, new: Json) -> Json:
    """A value that the new code would move keeps its old interval too, as the new one would not fit it."""
    return new | {
        key: new[key] | {"value": kept["value"]}
        if key in new and _same(kept["value"], new[key]["value"])
        else kept
        for key, kept in old.items()
    }


def _same(a: float | None, b: float | None) -> bool:
    return a == b or (a is not None and b is not None and math.isclose(a, b, abs_tol=1e-11))
