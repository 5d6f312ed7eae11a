from typing import TYPE_CHECKING

import click

from facebench.scoring.suites import RANK_BY

if TYPE_CHECKING:
    from django.db.models import Model

    from benchmark.models import Protocol, Suite, SuiteColumn


@click.command()
@click.argument("slug", required=False)
@click.argument("named", metavar="[DATASET/PROTOCOL[:METRIC]]...", nargs=-1)
@click.option("--rank-by", type=click.Choice(RANK_BY), help="The overall value. Default: mean.")
@click.option("--title", help="Default: the slug.")
@click.option("--description")
@click.option(
    "--heading", "headings", multiple=True, metavar="DATASET/PROTOCOL=TEXT", help="A column's name."
)
@click.option("--weight", "weights", multiple=True, metavar="DATASET/PROTOCOL=NUMBER", help="Default: 1.")
@click.option("--owner", metavar="NAME", help="An organiser who may edit it in the browser.")
@click.option("--delete", is_flag=True, help="Delete the suite. Its protocols and their results stay.")
def command(
    slug: str | None,
    named: tuple[str, ...],
    headings: tuple[str, ...],
    weights: tuple[str, ...],
    owner: str | None,
    delete: bool,
    **texts: str | None,
) -> None:
    """Make or change a suite: one board across several protocols. With no arguments, list the suites.

    The protocols that you name replace the suite's. What no option names stays as it is.

    \b
    Examples:
      facebench suite verification lfw/view2 cfp/ff cfp/fp --title "Verification accuracy"
      facebench suite paper lfw/view2 ijb/verification:tar_at_far_1e-4 --heading ijb/verification=IJB-C
      facebench suite verification --rank-by borda
    """
    given = {name: text for name, text in texts.items() if text is not None}
    changes = bool(named or headings or weights or given or owner)
    if (changes or delete) and not slug:
        raise click.UsageError("Name the suite.")
    if changes and delete:
        raise click.UsageError("--delete takes the suite's slug alone.")
    from benchmark.config.startup import start_and_migrate

    start_and_migrate()
    from django.db import transaction

    from benchmark.accounts.models import User
    from benchmark.models import Suite
    from evaluation.suites.defining import delete_suite, described, save_suite

    if not slug:
        click.echo("\n".join(map(described, Suite.objects.all())) or "There are no suites.")
        return
    if "/" in slug:
        raise click.UsageError(f"The suite's slug comes first: facebench suite SLUG {slug} ...")
    with transaction.atomic():
        suite = Suite.objects.select_for_update().filter(slug=slug).first() or Suite(slug=slug, title=slug)
        if not (suite.pk or named):
            raise click.ClickException(f"There is no suite `{slug}`. To make it, name its protocols.")
        if delete:
            click.echo(f"Deleted the suite {described(suite)}")
            delete_suite(suite, None)
            return
        if changes:
            for name, text in given.items():
                setattr(suite, name, text.strip())
            if owner:
                suite.owner = User.objects.filter(username__iexact=owner).first()
                if not suite.owner:
                    raise click.BadParameter(f"There is no user `{owner}`.", param_hint="--owner")
            columns = _columns(suite, named)
            _set(columns, "heading", headings)
            _set(columns, "weight", weights)
            for row in (suite, *columns):
                _validate(row)
            save_suite(suite, columns, None)
    click.echo(f"{described(suite)}\nIts board is at {suite.get_absolute_url()}")


def _columns(suite: "Suite", named: tuple[str, ...]) -> list["SuiteColumn"]:
    """A protocol that stays keeps its heading and weight."""
    from benchmark.models import SuiteColumn

    stored = {each.protocol: each for each in suite.columns.exclude(protocol=None)} if suite.pk else {}
    columns = []
    for name, _, metric in (each.partition(":") for each in named):
        protocol = _protocol(name)
        columns.append(stored.get(protocol) or SuiteColumn(protocol=protocol))
        columns[-1].metric = metric
    return columns or list(stored.values())


def _protocol(name: str) -> "Protocol":
    """A dataset with one protocol stands for it."""
    from benchmark.models import Dataset, Protocol

    dataset, _, slug = name.partition("/")
    protocols = list(Protocol.objects.filter(dataset__slug=dataset))
    found = [each for each in protocols if slug in ("", each.slug)]
    if len(found) == 1:
        return found[0]
    if protocols:
        raise click.ClickException(
            f"`{name}` names no one protocol. Choose from {', '.join(map(str, protocols))}."
        )
    others = ", ".join(Dataset.objects.values_list("slug", flat=True))
    remedy = f"Choose from {others}." if others else "Import it first."
    raise click.ClickException(f"There is no dataset `{dataset}`. {remedy}")


def _set(columns: list["SuiteColumn"], field: str, settings: tuple[str, ...]) -> None:
    by_protocol = {column.protocol: column for column in columns}
    for name, equals, value in (each.partition("=") for each in settings):
        if not equals:
            raise click.BadParameter(f"Write DATASET/PROTOCOL={field.upper()}.", param_hint=f"--{field}")
        if not (column := by_protocol.get(_protocol(name))):
            raise click.BadParameter(f"{name} is not in the suite.", param_hint=f"--{field}")
        setattr(column, field, value.strip())


def _validate(row: "Model") -> None:
    from django.core.exceptions import ValidationError

    try:
        row.clean_fields(exclude=["suite", "place"])
    except ValidationError as error:
        causes = (f"{name}: {' '.join(messages)}" for name, messages in error.message_dict.items())
        raise click.ClickException(" ".join(causes)) from None
