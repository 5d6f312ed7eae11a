import json
from typing import TYPE_CHECKING, Any

import click

from facebench.cli.arguments import Command, json_option

if TYPE_CHECKING:
    from benchmark.accounts.models import User
    from benchmark.models import Dataset


@click.group()
def command() -> None:
    """Add an account, or change one."""


def rights(subcommand: Command) -> Command:
    for option in (
        json_option,
        click.option(
            "--organises", metavar="DATASET", multiple=True, help="Make them an organiser of DATASET."
        ),
        click.option("--enter", metavar="DATASET", multiple=True, help="Enter them on DATASET, approved."),
        click.option("--organiser", is_flag=True, help="Let them create datasets."),
        click.argument("name"),
    ):
        subcommand = option(subcommand)
    return subcommand


@command.command()
@rights
def add(name: str, as_json: bool, **granted: Any) -> None:
    """Add an account, and print its random password and a token.

    \b
    Example:
      facebench user add lab-a --enter my-challenge
    """
    from benchmark.config.startup import start_and_migrate

    start_and_migrate()
    from django.core.exceptions import ValidationError
    from django.db import transaction

    from benchmark.accounts.signup import add_user
    from benchmark.accounts.tokens import issue_token

    with transaction.atomic():
        try:
            user, password = add_user(name)
        except ValidationError as error:
            raise click.ClickException(" ".join(error.messages)) from None
        _grant(user, **granted)
        token = issue_token(user, "command line")
    _print({"username": user.username, "password": password, "token": token}, as_json)


@command.command()
@rights
@click.option("--reset-password", is_flag=True, help="Print a new random password.")
def change(name: str, as_json: bool, reset_password: bool, **granted: Any) -> None:
    """Give an account more rights, or a new password.

    \b
    Example:
      facebench user change lab-a --organises my-challenge
    """
    from benchmark.config.startup import start_and_migrate

    start_and_migrate()
    from django.db import transaction

    from benchmark.accounts.models import User
    from benchmark.accounts.signup import new_password

    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise click.ClickException(f"There is no user `{name}`.")
    with transaction.atomic():
        _grant(user, **granted)
    _print(
        {"username": user.username} | ({"password": new_password(user)} if reset_password else {}), as_json
    )


def _grant(user: "User", *, organiser: bool, enter: tuple[str, ...], organises: tuple[str, ...]) -> None:
    from benchmark.accounts import teams

    user.is_organiser |= organiser
    user.save()
    for dataset in map(_dataset, enter):
        entrant = teams.enter(dataset, user, approved=True)
        if entrant.barred or entrant.team.suspended:
            page = f"the Entrants page of `{dataset.slug}`"
            raise click.ClickException(f"A ruling keeps `{user}` out. An organiser can undo it on {page}.")
        dataset.log(None, f"Entered {user}")
    for dataset in map(_dataset, organises):
        dataset.organisers.add(user)
        dataset.organiser_invitations.filter(user=user).delete()
        dataset.log(None, f"Made {user} an organiser")


def _dataset(slug: str) -> "Dataset":
    from benchmark.models import Dataset

    dataset = Dataset.objects.filter(slug=slug).first()
    if dataset is None:
        raise click.ClickException(f"There is no dataset `{slug}`. Import it first.")
    return dataset


def _print(fields: dict[str, str], as_json: bool) -> None:
    click.echo(
        json.dumps(fields) if as_json else "\n".join(f"{name:9} {value}" for name, value in fields.items())
    )
