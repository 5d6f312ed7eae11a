"""A submission's stored answers, laid beside any version and split of its protocol's truth."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from uuid import UUID

import numpy as np
import numpy.typing as npt
from django.core.files.storage import default_storage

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


def made_name(submission_id: UUID, truth_file: str, split: str) -> str:
    """Of the answers that embeddings give on one split of one truth."""
    return f"answers/{submission_id}/{hashlib.sha256(truth_file.encode()).hexdigest()[:16]}-{split}.npy"


def tile_name(submission_id: UUID, job_id: int, number: int) -> str:
    return f"answers/{submission_id}/tile-{job_id}-{number}.npz"


def made_files(submission_id: UUID) -> list[str]:
    """All that is stored of what the submission's embeddings gave, whether or not a row names it."""
    folder = f"answers/{submission_id}"
    with suppress(FileNotFoundError):
        return [f"{folder}/{name}" for name in default_storage.listdir(folder)[1]]
    return []


def lost_file(submission: Submission) -> str | None:
    """What a rescoring needs and the storage lacks."""
    needed = [submission.values_file, *([submission.file] if submission.metric else [])]
    return next((name for name in needed if not default_storage.exists(name)), None)


def store_answers(submission: Submission, values: Answers) -> str:
    return store(answers_name(submission.id), lambda file: np.save(file, values))


def answers(submission: Submission, version: TruthVersion, split: str) -> tuple[Answers, Truth]:
    """Raises Rejected where the submission does not answer all the version's trials."""
    if submission.metric:
        with local_path(made_name(submission.id, version.truth_file, split)) as path:
            return np.load(path), side_of(version.load(), split)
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


@lru_cache(maxsize=16)
def side_of(truth: Truth, split: str) -> Truth:
    return truth if split == Split.ALL else truth.side(str(split))
