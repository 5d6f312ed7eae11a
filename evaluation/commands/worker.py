import click

PARTS = ("small", "large", "beat")


def worker_roles(parts: tuple[str, ...] = PARTS, processes: int = 1) -> list[list[str]]:
    from django.conf import settings

    roles = {
        "small": [["worker", "small"]] * processes,
        "large": [["worker", "large"]],
        "beat": [["beat"]] if settings.BROKER_URL else [],
    }
    return [role for part in dict.fromkeys(parts) for role in roles[part]]


def queue_upgrades() -> None:
    """Results and leak audits that an older facebench gave are redone in the background."""
    from django.db import connection

    from benchmark.models import Protocol
    from evaluation.truths.audits import queue_audits
    from evaluation.truths.switching import rescore_outdated

    rescore_outdated(Protocol.objects.all())
    queue_audits()
    connection.close()


@click.command()
@click.option(
    "--only",
    type=click.Choice(PARTS),
    multiple=True,
    help="Run just the queue of small protocols, that of large ones, or the sweeper. Default: all three.",
)
@click.option(
    "--processes", type=click.IntRange(1), default=2, show_default=True, help="For small protocols."
)
def command(only: tuple[str, ...], processes: int) -> None:
    """Run Celery workers for a server whose FACEBENCH_BROKER_URL is set.

    \b
    Example:
      FACEBENCH_BROKER_URL=redis://127.0.0.1:6379/0 facebench worker
    """
    from django.conf import settings

    from benchmark.config.startup import start_and_migrate
    from evaluation.jobs.supervisor import supervise

    start_and_migrate()
    if not settings.BROKER_URL:
        raise click.UsageError(
            "Set FACEBENCH_BROKER_URL. Without a broker, `facebench serve` runs its own worker."
        )
    queue_upgrades()
    supervise(worker_roles(only or PARTS, processes))
