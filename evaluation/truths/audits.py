"""Redoes the leak audits that older code made, since it may have passed a list that leaks."""

from dataclasses import asdict

from django.db import transaction

from benchmark.models import TruthVersion
from evaluation.jobs.queue import add_job, finish, is_spent, queue_for
from evaluation.jobs.watch import watched
from evaluation.models import Job, Work
from facebench.sealing.audit import audit


def queue_audits() -> None:
    """Of earlier versions too, as a protocol can go back to them."""
    for version in TruthVersion.objects.filter(sealed=True, protocol__truth__sealed=True).order_by("-id"):
        if not version.audit_is_current:
            key = f"audit {version.id}"
            add_job(Work.AUDIT, key, {"version": version.id}, queue=queue_for(version), owner="")


def redo_audit(job: Job) -> None:
    """One that is given up is queued again at the next start."""
    version = TruthVersion.objects.filter(id=job.arguments["version"]).first()
    if not version or is_spent(job):
        finish(job)
        return
    with watched(job):
        found = audit(version.load())
    with transaction.atomic():
        if not finish(job) or not TruthVersion.objects.filter(id=version.id).update(audit=asdict(found)):
            return
        if found.flagged and not version.flagged and (protocol := version.protocol):
            protocol.dataset.log(None, f"{protocol.slug}: the leak audit now flags truth {version}")
