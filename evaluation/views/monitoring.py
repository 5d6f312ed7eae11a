"""Prometheus metrics, read from the database so that every web process gives the same."""

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from evaluation.models import Job, Status, Submission, Work


def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not token or not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        raise Http404
    now = timezone.now()
    jobs = {
        queue: Job.objects.live()
        .filter(queue=queue)
        .exclude(kind=Work.MAIL)
        .aggregate(depth=Count("id"), oldest=Min("created_at", default=now))
        for queue in settings.QUEUES
    }
    oldest_mail = Job.objects.filter(kind=Work.MAIL).aggregate(at=Min("created_at", default=now))["at"]
    statuses = dict(Submission.objects.values_list("status").annotate(Count("id")))
    scoring = Submission.objects.aggregate(sum=Sum("seconds", default=0), count=Count("seconds"))
    lines = [
        "# HELP facebench_queue_depth Jobs that wait or run.",
        "# TYPE facebench_queue_depth gauge",
        *(f'facebench_queue_depth{{queue="{queue}"}} {jobs[queue]["depth"]}' for queue in settings.QUEUES),
        "# HELP facebench_oldest_job_seconds Age of the oldest job.",
        "# TYPE facebench_oldest_job_seconds gauge",
        *(
            f'facebench_oldest_job_seconds{{queue="{queue}"}} {(now - jobs[queue]["oldest"]).total_seconds()}'
            for queue in settings.QUEUES
        ),
        "# HELP facebench_oldest_mail_seconds Age of the oldest mail that waits to be sent.",
        "# TYPE facebench_oldest_mail_seconds gauge",
        f"facebench_oldest_mail_seconds {(now - oldest_mail).total_seconds()}",
        "# HELP facebench_failed_rescorings Rescorings that were given up, and wait for a retry.",
        "# TYPE facebench_failed_rescorings gauge",
        f"facebench_failed_rescorings {Job.objects.failed().count()}",
        "# HELP facebench_submissions Submissions by status.",
        "# TYPE facebench_submissions gauge",
        *(
            f'facebench_submissions{{status="{status}"}} {statuses.get(status, 0)}'
            for status in Status.values
        ),
        "# HELP facebench_scoring_seconds Time that workers spent on each submission's last job.",
        "# TYPE facebench_scoring_seconds summary",
        *(f"facebench_scoring_seconds_{name} {value}" for name, value in scoring.items()),
    ]
    return HttpResponse("\n".join(lines) + "\n", "text/plain; version=0.0.4; charset=utf-8")
