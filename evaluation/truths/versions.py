"""Truth versions: storing one, rescoring a protocol's submissions against it, and switching to it."""

from dataclasses import asdict

from django.db.models import F

from benchmark.models import Protocol, TruthVersion
from benchmark.storage.files import store
from evaluation.jobs.queue import enqueue
from evaluation.models import Job, Status
from facebench.datasets.truth import Truth
from facebench.scoring.correction import earlier_rows
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected


def store_version(truth: Truth, *, sealed: bool, primary: str) -> TruthVersion:
    """Writes the files and returns the unsaved row. It is slow, so call it outside a transaction."""
    task = task_of(truth.brief)
    trials = truth.trials(sealed=sealed)
    sample = task.file_format.sample(trials)
    folder = f"truth/{truth.digest}"
    rules = "sealed" if sealed else "open"
    audit = None
    if sealed:
        from facebench.sealing.audit import audit as audit_list

        audit = asdict(audit_list(truth))
    return TruthVersion(
        digest=truth.digest,
        sealed=sealed,
        primary=primary,
        truth_file=store(f"{folder}/truth.parquet", truth.write),
        trials_file=store(f"{folder}/trials-{rules}.csv", trials.table.write_csv),
        sample_file=store(f"{folder}/sample-{rules}.csv", sample.write_csv),
        trials=truth.table.height,
        brief_fields=asdict(truth.brief),
        rankable=task.rankable(truth),
        expected_file=task.file_format.describe(trials),
        sample_lines=sample.head(3).write_csv(),
        audit=audit,
    )


def require_answered(protocol: Protocol, truth: Truth) -> None:
    """A correction must leave every submission scorable, or the board would lose rows."""
    answered = protocol.submissions.spending_quota().values("truth")
    for version in TruthVersion.objects.filter(id__in=answered).exclude(digest=truth.digest):
        try:
            rows = earlier_rows(truth, version.load())
            if protocol.sealed and (truth.table["split"] != version.load().table["split"].gather(rows)).any():
                raise Rejected(Problem("They move trials between the public and the private split."))
        except Rejected as cause:
            raise Rejected(
                Problem(
                    f"{protocol} has submissions that these files cannot rescore. {cause} A correction may "
                    "change labels and remove trials. Import any other change under a new slug."
                )
            ) from None


def adopt(protocol: Protocol, version: TruthVersion) -> None:
    """Starts rescoring in place. Call it holding the protocol's lock."""
    version.replaces = protocol.truth
    version.save()
    protocol.next_truth = version
    protocol.save(update_fields=["next_truth"])
    scored = protocol.submissions.filter(status=Status.SCORED).exclude(values_file="")
    enqueue(protocol, scored.values_list("id", flat=True), rescoring=True)
    switch_if_ready(protocol)


def switch_if_ready(protocol: Protocol) -> None:
    if (
        protocol.next_truth_id
        and not Job.objects.filter(rescoring=True, submission__protocol=protocol).exists()
    ):
        Protocol.objects.filter(id=protocol.id).update(
            truth=protocol.next_truth_id, next_truth=None, revision=F("revision") + 1
        )
