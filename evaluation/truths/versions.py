"""Truth versions: making one, storing its files, and what must hold before a protocol takes it."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import chain

import polars as pl

from benchmark.models import Dataset, Protocol, TruthVersion
from benchmark.storage.files import store
from evaluation.embeddings.images import store_images
from evaluation.models import Submission
from facebench.datasets.truth import Truth
from facebench.scoring.correction import earlier_rows, moves_split, require_images, same_trials
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected, quoted

# A gallery's sample has a score for each probe and subject. Past so many, none is stored.
LARGEST_SAMPLE = 5_000_000


def own_name(dataset: Dataset, content: bytes) -> str:
    """A name for a stored file. No two datasets share one, so deleting a dataset can delete its files."""
    sha = hashlib.sha256(dataset.key.encode())
    sha.update(content)
    return sha.hexdigest()


def new_version(truth: Truth, *, sealed: bool, primary: str) -> TruthVersion:
    """The unsaved row, without its files. The audit is slow, so call it outside a transaction."""
    audit = None
    # The audit leaves a core free.
    with ThreadPoolExecutor(1) as pool:
        checked, digest = pool.submit(_require_no_nul, truth), pool.submit(lambda: truth.digest)
        if sealed:
            from facebench.sealing.audit import audit as audit_list

            audit = asdict(audit_list(truth))
    checked.result()
    return TruthVersion(
        digest=digest.result(),
        sealed=sealed,
        primary=primary,
        trials=truth.table.height,
        brief_fields=asdict(truth.brief),
        rankable=task_of(truth.brief).primaries(truth),
        audit=audit,
    )


def _require_no_nul(truth: Truth) -> None:
    """PostgreSQL cannot hold it. It is refused on every database, so that any home can move there."""
    names = [*truth.brief.classes, *chain(*truth.brief.gallery), *truth.table.columns]
    for column in pl.Series(names, dtype=pl.String), *truth.table:
        texts = column.dtype.categories if isinstance(column.dtype, pl.Enum) else column
        if texts.dtype == pl.String and (found := texts.str.contains("\0", literal=True)).any():
            text = quoted(texts.filter(found)[0])
            raise Rejected(Problem(f"{text} holds a NUL character, shown here as `?`. Remove it."))


def folder_of(dataset: Dataset, truth: Truth) -> str:
    # The digest ignores the order of columns and of slices, which a result's slices follow.
    layout = [
        (column.name, str(column.dtype), list(getattr(column.dtype, "categories", [])))
        for column in truth.table
    ]
    return "truth/" + own_name(dataset, repr([truth.digest, layout]).encode())


def store_files(dataset: Dataset, version: TruthVersion, truth: Truth, earlier: TruthVersion | None) -> None:
    """Writes a new version's files, and shares those of `earlier` that would be the same. Slow."""
    folder = folder_of(dataset, truth)
    version.truth_file = store(f"{folder}/truth.parquet", truth.write)
    store_images(version, truth)
    if version.issues_only_images:
        return
    trials = truth.trials(sealed=version.sealed)
    if earlier and earlier.sealed == version.sealed:
        before = earlier.load()
        if same_trials(truth, before) and trials.table.equals(before.trials(sealed=version.sealed).table):
            for name in ("trials_file", "sample_file", "expected_file", "sample_lines"):
                setattr(version, name, getattr(earlier, name))
            return
    file_format, rules = task_of(truth.brief).file_format, "sealed" if version.sealed else "open"
    version.trials_file = store(f"{folder}/trials-{rules}.csv", trials.table.write_csv)
    version.expected_file = file_format.describe(trials)
    if version.takes_scores and (truth.images is None or _cells(truth) <= LARGEST_SAMPLE):
        sample = file_format.sample(trials)
        version.sample_file = store(f"{folder}/sample-{rules}.csv", sample.write_csv)
        version.sample_lines = sample.head(3).write_csv()


def _cells(truth: Truth) -> int:
    return truth.table.height * len(truth.brief.classes)


def answers_all(answered: TruthVersion, version: TruthVersion) -> bool:
    """Whether a file for the list of `answered` can be scored against `version`."""
    return version.has_trials_of(answered) or _covers(answered, version.load())


def _covers(answered: TruthVersion, truth: Truth) -> bool:
    try:
        (earlier_rows if answered.takes_scores else require_images)(truth, answered.load())
    except Rejected:
        return False
    return True


def has_entries(**where: object) -> bool:
    return Submission.objects.filter(baseline=False, **where).spending_quota().exists()


def require_answered(protocol: Protocol, truth: Truth) -> int:
    """A correction must leave every submission scorable, or the board would lose rows.

    Only trials that the protocol has had before may return without an answer, or one file for a list that
    was shortened by mistake would bar the way back. Gives the number of submissions that lack them.
    """
    _require_same_rules(protocol, truth)
    submissions, unanswered = protocol.submissions.spending_quota(), 0
    long_enough = protocol.versions.filter(trials__gte=truth.table.height)
    for version in protocol.versions.filter(id__in=submissions.values("truth")).exclude(digest=truth.digest):
        answering = submissions.filter(truth=version)
        if protocol.sealed and moves_split(truth, version.load()):
            raise _refusal(protocol, "They move trials between the public and the private split.")
        # Embeddings that were found image by image answer any list of those images.
        by_image = truth.images is not None and not answering.filter(metric="").exists()
        try:
            (require_images if by_image else earlier_rows)(truth, version.load())
        except Rejected as cause:
            if not any(_covers(earlier, truth) for earlier in long_enough):
                raise _refusal(protocol, str(cause)) from None
            unanswered += answering.count()
    return unanswered


def _require_same_rules(protocol: Protocol, truth: Truth) -> None:
    """From its phase's first submission on, a contest keeps its scale and its split."""
    earlier = protocol.latest_truth
    if not earlier.sealed or not has_entries(protocol__phase=protocol.phase_id):
        return
    fixed = f"The phase {protocol.phase} has submissions, so the"
    if truth.brief.scale != earlier.brief.scale:
        cause = "predictions were made for it, and are clipped to it."
        raise Rejected(Problem(f"{fixed} scale (--scale) of {protocol.slug} is fixed: {cause}"))
    if truth.digest != earlier.digest and moves_split(truth, earlier.load()):
        cause = "these files move trials between the public and the private split."
        raise Rejected(Problem(f"{fixed} split of {protocol.slug} is fixed, and {cause}"))


def _refusal(protocol: Protocol, cause: str) -> Rejected:
    return Rejected(
        Problem(
            f"{protocol} has submissions that these files cannot rescore. {cause} A correction may "
            "change labels and remove trials. Import any other change under a new slug."
        )
    )
