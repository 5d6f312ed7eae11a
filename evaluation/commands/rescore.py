import click


@click.command()
@click.argument("targets", metavar="[DATASET[/PROTOCOL]]...", nargs=-1)
@click.option(
    "--wait/--no-wait", default=True, help="Score here until all is done, or leave it to the workers."
)
def command(targets: tuple[str, ...], wait: bool) -> None:
    """Rescore the results that an older facebench gave, and try failed rescorings again.

    It reads the stored answers, and never changes a closed contest's values or ranks. The server starts
    the first of these by itself after an upgrade.

    \b
    Examples:
      facebench rescore
      facebench rescore lfw/view2
    """
    from benchmark.config.startup import start_and_migrate

    start_and_migrate()
    import time

    from django.conf import settings
    from django.db.models import Q

    from benchmark.models import Protocol
    from evaluation.jobs.evaluate import work
    from evaluation.models import Job, Work
    from evaluation.truths.switching import rescore_outdated

    wanted = Q()
    for target in targets:
        dataset, _, protocol = target.partition("/")
        named = Q(dataset__slug=dataset) & (Q(slug=protocol) if protocol else Q())
        if not Protocol.objects.filter(named).exists():
            raise click.ClickException(f"There is no dataset or protocol `{target}`.")
        wanted |= named
    protocols = Protocol.objects.filter(wanted)
    rescore_outdated(protocols, failed_too=True)
    jobs = Job.objects.filter(submission__protocol__in=protocols).exclude(kind=Work.UPLOAD)
    click.echo(f"Submissions to rescore: {jobs.count():,}.")
    while wait and jobs.live().exists():
        if not any(map(work, settings.QUEUES)):
            time.sleep(0.2)
    if failed := list(jobs.failed().select_related("submission__protocol__dataset")):
        lines = (f"{job.own_submission.protocol}, {job.submission_id}: {job.failure}" for job in failed)
        raise click.ClickException("\n".join(["These keep their last results:", *lines]))
    if wait:
        click.echo("Every result is up to date.")
