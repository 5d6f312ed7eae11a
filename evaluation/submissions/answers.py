"""A submission's stored answers, laid beside any version and split of its protocol's truth."""

from functools import lru_cache
from uuid import UUID

import numpy as np
import numpy.typing as npt

from benchmark.models import Protocol, TruthVersion
from benchmark.storage.files import local_path, store
from evaluation.models import Split, Submission
from facebench.datasets.truth import Truth
from facebench.predictions.format import Answers
from facebench.scoring.correction import earlier_rows


def splits_of(version: TruthVersion) -> list[str]:
    return [Split.PUBLIC, Split.PRIVATE] if version.sealed else [Split.ALL]


def shown_splits(protocol: Protocol) -> list[str]:
    """A protocol that was turned open keeps its contest's boards."""
    return [
        split
        for version in dict.fromkeys([protocol.sealed_truth, protocol.truth])
        if version
        for split in splits_of(version)
    ]


def answers_name(submission_id: UUID) -> str:
    return f"answers/{submission_id}.npy"


def store_answers(submission: Submission, values: Answers) -> str:
    return store(answers_name(submission.id), lambda file: np.save(file, values))


def answers(submission: Submission, version: TruthVersion, split: str) -> tuple[Answers, Truth]:
    """Raises Rejected where the submission does not answer all the version's trials."""
    with local_path(submission.values_file) as path:
        values = np.load(path)
    truth = version.load()
    if version.id != submission.truth_id and not version.has_trials_of(submission.truth):
        values = values[earlier_rows(truth, submission.truth.load())]
    if split == Split.ALL:
        return values, truth
    rows, part = _split(truth, split)
    return values[rows], part


@lru_cache(maxsize=16)
def _split(truth: Truth, split: str) -> tuple[npt.NDArray[np.bool_], Truth]:
    rows = (truth.table["split"] == str(split)).to_numpy()
    return rows, truth.where(rows)
