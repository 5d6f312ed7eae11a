"""Puts a protocol's lost files back, when an import gives the truth that they held."""

from django.core.files.storage import default_storage

from benchmark.models import Protocol, TruthVersion
from benchmark.storage.files import store
from evaluation.embeddings.images import listed_images
from evaluation.truths.versions import folder_of
from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected


def is_stored(version: TruthVersion) -> bool:
    return default_storage.exists(version.truth_file)


def restore_files(protocol: Protocol, truth: Truth) -> bool:
    """Whether any was lost. No row changes, so ids, splits and results stay as they are."""
    restored = False
    for version in protocol.versions.filter(digest=truth.digest):
        names = version.truth_file, version.trials_file, version.sample_file, version.images_file
        lost = {name for name in names if name and not default_storage.exists(name)}
        # A home of format 1 names the folder by the digest alone.
        folders = folder_of(protocol.dataset, truth), f"truth/{truth.digest}"
        if not lost or not version.truth_file.startswith(folders):
            continue
        trials = truth.trials(sealed=version.sealed)
        if version.truth_file in lost:
            store(version.truth_file, truth.write)
        if version.trials_file in lost:
            store(version.trials_file, trials.table.write_csv)
        if version.sample_file in lost:
            store(version.sample_file, task_of(truth.brief).file_format.sample(trials).write_csv)
        if version.images_file in lost:
            store(version.images_file, listed_images(truth, sealed=version.sealed).write_csv)
        restored = True
    return restored


def require_stored(protocol: Protocol, *, correcting: bool) -> None:
    """A correction also reads each version that a submission answered."""
    needed = [protocol.truth, protocol.latest_truth]
    if correcting:
        needed += protocol.versions.filter(id__in=protocol.submissions.spending_quota().values("truth"))
    for version in needed:
        if not is_stored(version):
            message = (
                f"The truth file of {protocol}, version {version}, is lost, and these files do not give it "
                "back. First import the files that it was made from, with their columns in the same order, "
                f"or copy `{version.truth_file}` from a backup."
            )
            raise Rejected(Problem(message))
