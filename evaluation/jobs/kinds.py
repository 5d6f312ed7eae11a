"""What does each kind of job. A new kind is a member of `Work`, a function, and a line here.

The function takes the claimed job, and may run twice. It gives up if `is_spent(job)`, works inside
`watched(job)`, and saves in one transaction that starts with `if not finish(job): return`.
"""

from django.utils.module_loading import import_string

from evaluation.jobs.memory import make_room
from evaluation.models import Job, Work

# By name, so that a worker loads only what it meets, and a later app can add its own.
HANDLERS = {
    Work.UPLOAD: "evaluation.jobs.evaluate.evaluate",
    Work.CORRECTION: "evaluation.jobs.evaluate.evaluate",
    Work.UPGRADE: "evaluation.jobs.evaluate.evaluate",
    Work.COMPARISON: "evaluation.results.comparisons.run",
    Work.TILE: "evaluation.embeddings.tiles.run_tile",
    Work.IMPORT: "evaluation.organiser.imports.run",
    Work.MAIL: "evaluation.notices.mailing.send",
    Work.AUDIT: "evaluation.truths.audits.redo_audit",
}


def run(job: Job) -> None:
    make_room(job)
    import_string(HANDLERS[Work(job.kind)])(job)
