"""Finds storage faults that stop all of a protocol's jobs, as opposed to one lost or barred upload."""

from collections.abc import Iterable

from django.core.files.storage import default_storage

from benchmark.errors.outages import is_denied
from benchmark.models import Protocol, TruthVersion
from benchmark.storage.files import FORMAT, store
from evaluation.models import Job

DENIED = "The file storage refuses the server access. Its operator must mend the bucket's key or policy."


def storage_fault(
    protocol: Protocol, versions: Iterable[TruthVersion], *, writing: bool = False
) -> str | None:
    """Why nothing can be scored against these versions, and the way out. Such jobs wait; none fails."""
    try:
        for version in versions:
            if not default_storage.exists(version.truth_file):
                return (
                    f"The truth file of {protocol}, version {version}, is not in the storage. "
                    "Import the same files again to restore it."
                )
        if writing:
            store("format", lambda file: file.write(FORMAT.encode()))
    except Exception as error:
        if is_denied(error):
            return DENIED
        raise
    return None


def storage_faults(protocols: Iterable[Protocol]) -> list[str]:
    """The faults to show the organiser, who would otherwise see only a queue that does not move."""
    faults = []
    for protocol in protocols:
        stuck = Job.objects.filter(submission__protocol=protocol, excused__gt=0)
        answered = list(protocol.versions.filter(id__in=stuck.values("submission__truth")))
        versions = [protocol.truth, protocol.latest_truth, *answered]
        faults.append(storage_fault(protocol, dict.fromkeys(versions), writing=bool(answered)))
    return list(dict.fromkeys(filter(None, faults)))
