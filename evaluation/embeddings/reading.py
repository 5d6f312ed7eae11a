"""Reads a stored upload of embeddings.

The upload is never copied. A submission's `values_file` holds only the upload's row for each of its images.
"""

from dataclasses import asdict, replace
from functools import lru_cache

import numpy as np
import polars as pl

from benchmark.models import TruthVersion
from benchmark.storage.files import local_path
from evaluation.embeddings.images import images_csv, opened_protocols
from evaluation.jobs.reading import capped_reading
from evaluation.models import Submission
from evaluation.submissions.answers import store_answers
from facebench.datasets.truth import Trials
from facebench.embeddings.answers import notes_of
from facebench.embeddings.contents import Embeddings
from facebench.embeddings.files import read_embeddings
from facebench.embeddings.images import names_of
from facebench.embeddings.limits import limits_for
from facebench.embeddings.plausibility import check_order
from facebench.embeddings.vectors import EACH_IMAGE, Vectors, check_embeddings, unnamed_rows
from facebench.predictions.names import Names
from facebench.scoring.files import issued_trials
from facebench.tables.problems import Problem, Rejected


@lru_cache(maxsize=2)
def opened_file(stored: str, name: str, images: int) -> Embeddings:
    """Kept for the upload's other protocols and tiles. A mapped file outlives its local copy."""
    with local_path(stored) as path, capped_reading(limits_for(images)):
        return read_embeddings(path, name=name, limits=limits_for(images))


def _embeddings(submission: Submission) -> Embeddings:
    # Every version counts, so that no correction puts a file that was taken past the limits.
    versions = TruthVersion.objects.filter(protocol__dataset=submission.protocol.dataset_id, images__gt=0)
    images = sum(dict(versions.order_by("images").values_list("protocol", "images")).values())  # type: ignore[arg-type]
    return opened_file(submission.file, submission.file_name, images)


def _trials(version: TruthVersion) -> Trials:
    return issued_trials(version.load(), sealed=version.sealed)


def read_upload(submission: Submission) -> None:
    """Stores the rows and fills in the unsaved fields that come from the file. Raises Rejected."""
    version = submission.truth
    vectors = _checked(submission)
    if not (version.sealed or submission.check_only):
        check_order(vectors, version.load())
    submission.notes = list(notes_of(vectors, version.load()))
    submission.read_as = asdict(vectors.read_as)
    if not submission.check_only:
        submission.values_file = store_answers(submission, vectors.rows)


def _checked(submission: Submission) -> Vectors:
    embeddings, trials = _embeddings(submission), _trials(submission.truth)
    protocol, version = submission.protocol, submission.truth
    opened = opened_protocols(protocol.dataset, submission.created_at)
    versions = {each.id: each.truth for each in opened} | {protocol.id: version}
    everyone = images_csv(list(versions.values()))
    asked, beside = trials, [versions[each.id] for each in opened if each.phase_id == protocol.phase_id]
    if version.issues_only_images:
        # A refusal that named this protocol's own images would tell what its phase's package does not.
        asked = replace(
            trials, images=images_csv([version, *(each for each in beside if each.issues_only_images)])
        )
    vectors = check_embeddings(
        embeddings,
        asked,
        metric=submission.metric,  # type: ignore[arg-type]
        in_order=submission.in_order,
        dataset_images=lambda: everyone,
    )
    if vectors.images and not vectors.named_by:
        if len(vectors.matrix) == len(everyone):
            # The server issues the dataset's images.csv, whose order need not be the protocol's.
            return _narrowed(replace(vectors, rows=np.arange(len(everyone))), everyone, trials)
        if version.sealed and submission.siblings().exclude(protocol__phase=protocol.phase_id).exists():
            cause = "Rows without names that follow one phase's images.csv cannot answer several phases."
            raise Rejected(Problem(f"{cause} Add the names, or choose the protocols of one phase."))
        if version.sealed and asked is trials:
            # Its own images were issued, sorted, only if its phase has no others.
            issued = images_csv([version, *beside])
            if len(issued) != len(vectors.matrix):
                raise unnamed_rows(len(vectors.matrix), {len(everyone): EACH_IMAGE})
            return _narrowed(vectors, issued, trials)
    return vectors if asked.images is None or asked is trials else _narrowed(vectors, asked.images, trials)


def _narrowed(vectors: Vectors, everyone: pl.Series, trials: Trials) -> Vectors:
    """From the rows of all the dataset's images, those of the trials' own."""
    own = names_of(trials)
    return replace(vectors, rows=vectors.rows[Names(everyone).find(own.known)], images=own)


def vectors_of(submission: Submission) -> Vectors:
    """As they were found when the upload was read."""
    with local_path(submission.values_file) as path:
        rows = np.load(path)
    images = names_of(_trials(submission.truth))
    named = images if len(rows) == len(images.known) else None
    return Vectors(_embeddings(submission).matrix, rows, named, submission.metric)  # type: ignore[arg-type]
