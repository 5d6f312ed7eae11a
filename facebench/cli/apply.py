from pathlib import Path

import click

from facebench.cli.apps import from_app
from facebench.cli.terminal import print_notes


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Print what would change, and change nothing.")
@click.option("--correct", is_flag=True, help="Replace a truth that differs.")
@click.option("--publish", is_flag=True, help="Hand out lists that the leak audit flags.")
@click.option("--url", help="Apply it through this server's API. Without it, on this machine's home.")
@click.option("--token", help="An organiser's, with --url. Default: FACEBENCH_TOKEN.")
def command(file: Path, url: str | None, token: str | None, **options: bool) -> None:
    """Create or update a challenge from its TOML file: all of it, or nothing.

    \b
    Examples:
      facebench apply challenge.toml --dry-run
      facebench apply challenge.toml --url https://bench.example.org
    """
    if url:
        from facebench.api.client import Client, ServerError

        try:
            changes, notes = Client(url, token).apply(file, **options)
        except ServerError as error:
            raise click.ClickException(str(error)) from None
    elif token:
        raise click.UsageError("A token is for a server. Give its --url too.")
    else:
        changes, notes = from_app("evaluation.commands.challenges:apply_here")(file, **options)
    where = url or "this machine's home"
    if changes:
        click.echo(f"Would change on {where}:" if options["dry_run"] else f"Changed on {where}:")
        click.echo("\n".join(f"  {change}" for change in changes))
    else:
        click.echo(f"Nothing to change on {where}.")
    print_notes(notes)
