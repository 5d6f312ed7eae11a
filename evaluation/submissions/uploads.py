"""Reads a stored upload against its protocol's trials."""

from dataclasses import asdict
from functools import partial

import numpy as np

from benchmark.models import Protocol, TruthVersion
from benchmark.storage.files import local_path
from evaluation.embeddings import reading
from evaluation.jobs.reading import capped_reading
from evaluation.models import Status, Submission
from evaluation.submissions.answers import store_answers
from facebench.datasets.truth import Trials
from facebench.embeddings.mistaken import refuse_embeddings
from facebench.predictions.format import Options, Predictions
from facebench.predictions.limits import limits_for
from facebench.scoring.correction import earlier_rows
from facebench.scoring.files import check_file, not_checked, read_file
from facebench.tables.problems import Rejected, Unclear

CORRECTED = "The file answers an earlier list. Trials that the organiser has since removed were ignored."


def read_upload(submission: Submission) -> None:
    """Stores the answers and fills in the unsaved fields that come from the file. Raises Rejected."""
    if submission.metric:
        reading.read_upload(submission)
        return
    try:
        predictions = _read(submission, submission.truth)
        submission.notes = list(predictions.notes)
    except Rejected as rejected:
        submission.truth, predictions = _read_as_earlier(submission, rejected)
        submission.notes = [CORRECTED, *predictions.notes]
    submission.read_as = asdict(predictions.read_as) if predictions.read_as else None
    if not submission.check_only:
        submission.values_file = store_answers(submission, predictions.values)
        submission.stored_bytes += predictions.values.nbytes
        # Over the whole file: a count over the scored rows would tell which those are.
        failed = (predictions.values == -np.inf).reshape(len(predictions.values), -1).all(axis=1)
        submission.failures = int(np.count_nonzero(failed))


def _read_as_earlier(submission: Submission, rejected: Rejected) -> tuple[TruthVersion, Predictions]:
    """Participants keep the list that they were given, also after a correction has shortened it."""
    current = submission.truth
    longer = submission.protocol.versions.filter(trials__gt=current.trials).order_by("trials", "-id")
    for version in {version.trials_file: version for version in longer if version.takes_scores}.values():
        try:
            earlier_rows(current.load(), version.load())
            return version, _read(submission, version)
        except Unclear as unclear:
            rejected = rejected if isinstance(rejected, Unclear) else unclear
        except Rejected:
            continue
    if current.takes_embeddings and current.takes_scores:
        trials, limits = _trials(current), limits_for(current.trials, current.brief)
        with local_path(submission.file) as path, capped_reading(limits):
            refuse_embeddings(path, trials, within=limits)
    raise rejected


def _trials(version: TruthVersion) -> Trials:
    return version.load().trials(sealed=version.sealed)


def _read(submission: Submission, version: TruthVersion) -> Predictions:
    truth, limits = version.load(), limits_for(version.trials, version.brief)
    others = Protocol.objects.filter(dataset=submission.protocol.dataset_id, truth__sealed=False)
    siblings = {
        other.slug: partial(_trials, other.truth)
        for other in others.exclude(id=submission.protocol_id).select_related("truth")
        # One far longer than the file could be would only spend the memory that reading may take.
        if other.truth.trials <= limits.rows
    }
    options = Options(
        submission.column or None,
        submission.polarity or None,  # type: ignore[arg-type]
        submission.in_order,
        may_be_constant=submission.baseline,
    )
    name = submission.file_name
    with local_path(submission.file) as path, capped_reading(limits):
        if submission.check_only:
            return check_file(
                path, _trials(version), name=name, options=options, siblings=siblings, truth=truth
            )
        return read_file(path, truth, sealed=version.sealed, name=name, options=options, siblings=siblings)


def left_unchecked(submission: Submission) -> str | None:
    """What a check that has passed does not promise."""
    if not submission.check_only or submission.status != Status.SCORED:
        return None
    if submission.metric:
        return "Not checked: whether each vector stands beside the right image. Only the labels show that."
    return not_checked(submission.protocol.truth.brief, sealed=submission.protocol.sealed)
