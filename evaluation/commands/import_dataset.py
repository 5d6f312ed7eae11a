from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import (
    EXISTING,
    KINDS_EPILOG,
    fold_options,
    heading_option,
    kind_argument,
    scale_option,
    task_option,
    title_option,
)
from facebench.cli.terminal import print_notes


@click.command(epilog=KINDS_EPILOG)
@kind_argument
@click.argument("paths", metavar="PATH...", type=EXISTING, nargs=-1, required=True)
@click.option("--slug", help="The dataset's name in addresses. Default: the kind.")
@click.option("--as", "name", metavar="PROTOCOL", help="Import one protocol under this slug, beside others.")
@click.option("--protocol", "part", help="Which one, where the files hold several.")
@click.option("--phase", help="The phase that it joins. Needed where several are not revealed.")
@click.option(
    "--sealed/--open", default=None, help="Default: published datasets are open, a table is sealed."
)
@click.option(
    "--keep-ids", is_flag=True, default=None, help="Seal without renaming images already handed out."
)
@click.option(
    "--embeddings-only", is_flag=True, default=None, help="Seal, and issue images but no pairs or gallery."
)
@click.option(
    "--draft", is_flag=True, help="Show a new dataset to its organisers alone, until they publish it."
)
@click.option("--publish", is_flag=True, help="Publish a draft, or a list that the leak audit flags.")
@click.option(
    "--correct", is_flag=True, help="Replace a truth that differs. Without it, see what would change."
)
@task_option
@scale_option
@fold_options
@heading_option
@title_option
@click.option("--primary", metavar="METRIC", help="The metric to rank by.")
def command(
    kind: str,
    paths: tuple[Path, ...],
    slug: str | None,
    name: str | None,
    part: str | None,
    phase: str | None,
    draft: bool,
    publish: bool,
    correct: bool,
    headings: dict[str, str],
    title: str | None,
    **choices: Any,
) -> None:
    """Import a dataset's lists, or correct those of one imported before.

    \b
    Examples:
      facebench import scut-fbp5500 train_test_files.zip
      facebench import table truth.csv --slug my-challenge --task regression --scale 1 5
      facebench import table corrected.csv --slug my-challenge --correct
      facebench import table final.csv --slug my-challenge --as final --task classification
    """
    if draft and publish:
        raise click.UsageError("Give --draft or --publish, not both.")
    if phase and not (name or part):
        raise click.UsageError("--phase is for one protocol. Name it with --as.")
    from benchmark.config.startup import start_and_migrate

    start_and_migrate(repairing=True)
    from django.core.exceptions import ValidationError

    from benchmark.models import Dataset, Visibility
    from evaluation.organiser import actions
    from evaluation.truths.choices import Choices, Named
    from evaluation.truths.importing import import_dataset
    from evaluation.truths.overlaps import findings, leaks, states, stored

    slug = slug or kind
    title = (title or "").strip()
    for option, value in {
        "slug": slug,
        "title": title or slug,
        "as": name or slug,
        "phase": phase or slug,
    }.items():
        try:
            Dataset._meta.get_field("title" if option == "title" else "slug").clean(value, None)  # type: ignore[union-attr]
        except ValidationError as error:
            raise click.BadParameter(" ".join(error.messages), param_hint=f"--{option}") from None
    new = Dataset(slug=slug, title=title, visibility=Visibility.DRAFT if draft else Visibility.PUBLIC)
    dataset = Dataset.objects.filter(slug=slug).first() or new
    named = [Named(name, part, phase=phase)] if (name := name or part) else []
    given = Choices(**choices, headings=headings or None)
    outcomes = import_dataset(dataset, paths, given, kind=kind, named=named, correct=correct, publish=publish)
    if title and dataset.title != title:
        Dataset.objects.filter(id=dataset.id).update(title=title)
        dataset.touch_boards()
        dataset.log(None, f"title = {title}")
    if publish and dataset.visibility == Visibility.DRAFT:
        actions.publish(dataset, None, Visibility.PUBLIC)
    for protocol in dataset.protocols.filter(slug__in=outcomes):
        truth = protocol.latest_truth
        rules = "sealed" if truth.sealed else "open"
        waits = (
            "; the board switches once a worker has rescored its submissions" if protocol.next_truth else ""
        )
        click.echo(
            f"{protocol}: {outcomes[protocol.slug]} ({truth.brief.task}, {truth.trials:,} {truth.rows_are}, "
            f"{rules}, ranked by {truth.primary}){waits}"
        )
        if truth.audit:
            click.echo(f"  Leak audit: {truth.audit_summary}")
    for line in leaks(stored(dataset), states(dataset)):
        click.echo(f"Leak audit: {line}")
    print_notes(dataset.protocols.get(slug=next(iter(outcomes))).imported.notes)
    entry = "by approval" if dataset.needs_approval else "free"
    click.echo(f"Who can see it: {dataset.get_visibility_display().lower()}. Entry is {entry}.")
    if dataset.visibility == Visibility.DRAFT and findings(dataset):
        click.echo("It stays a draft, as its list gives labels away. To hand it out anyway, add --publish.")
    if (dataset.needs_approval or draft) and not dataset.organisers.exists():
        click.echo(f"To run it from the web: facebench user add NAME --organises {slug}")
