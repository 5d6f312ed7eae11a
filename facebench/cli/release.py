import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facebench.cli.apps import from_app

if TYPE_CHECKING:
    from facebench.sealing.kit import Kit


@click.command()
@click.argument("kit")
@click.argument("images", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="A new or empty folder."
)
def command(kit: str, images: Path, out: Path) -> None:
    """Write the participants' package of a sealed dataset.

    KIT is the zip from the dataset's organiser page or, on the server's machine, the dataset's slug.
    IMAGES is the folder of your own images. The package has each protocol's lists, and
    the images under their issued names with nothing but their pixels.

    \b
    Example:
      facebench release contest-kit.zip photos/ --out package/
    """
    from facebench.sealing.release import write_package

    opened = _open_kit(kit)
    count = len(opened.images)
    with click.progressbar(length=count, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        try:
            write_package(opened, images, out, advance=lambda: bar.update(1))
        except OSError as error:
            raise click.ClickException(f"{out} cannot be written: {error.strerror}.") from error
    written = f"{count:,} images" if count else "no images, since the dataset keeps your own names,"
    click.echo(f"Wrote {written} and {', '.join(opened.lists)} to {out}.")


def _open_kit(argument: str) -> "Kit":
    from facebench.sealing.kit import Kit

    if Path(argument).is_file():
        with Path(argument).open("rb") as file:
            return Kit.unpack(file, name=argument)
    with from_app("evaluation.commands.kits:open_kit")(argument) as stored:
        return Kit.unpack(stored, name=argument)
