"""Makes a submission's answers from its embeddings, once for each truth and split.

They cannot be carried from one truth to another, as scores can: a search's ranks and the tail of all pairs
depend on the labels.
"""

import numpy as np
from django.core.files.storage import default_storage

from benchmark.models import TruthVersion
from benchmark.storage.files import store
from evaluation.embeddings.reading import vectors_of
from evaluation.models import Submission
from evaluation.submissions.answers import made_name, side_of, splits_of
from facebench.embeddings.answers import answers_of
from facebench.embeddings.vectors import Vectors
from facebench.predictions.format import Answers
from facebench.scoring.correction import earlier_rows, require_images


def unmade_splits(submission: Submission, version: TruthVersion) -> list[str]:
    names = {split: made_name(submission.id, version.truth_file, split) for split in splits_of(version)}
    return [split for split, name in names.items() if not default_storage.exists(name)]


def covering_vectors(submission: Submission, version: TruthVersion) -> Vectors:
    """Raises Rejected where the version has images that the submission was not checked for."""
    vectors = vectors_of(submission)
    if vectors.images and version.id != submission.truth_id:
        require_images(version.load(), submission.truth.load())
    return vectors


def store_made(submission: Submission, version: TruthVersion, split: str, answers: Answers) -> None:
    store(made_name(submission.id, version.truth_file, split), lambda file: np.save(file, answers))


def make_answers(submission: Submission, version: TruthVersion) -> None:
    for split in unmade_splits(submission, version):
        vectors = covering_vectors(submission, version)
        answers = answers_of(vectors, side_of(version.load(), split))
        if not vectors.images:
            # Two rows for each pair of the list that was answered.
            answers = answers[earlier_rows(version.load(), submission.truth.load())]
        store_made(submission, version, split, answers)
