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
@click.option("--phase", help="Write only this phase's package.")
def command(kit: str, images: Path, out: Path, phase: str | None) -> None:
    """Write the participants' package of a sealed dataset.

    KIT is the zip from the dataset's organiser page or, on the server's machine, the dataset's slug.
    IMAGES is the folder of your own images. The package has each protocol's lists, and
    the images under their issued names with nothing but their pixels. A dataset with several
    phases gets a package for each, in a folder of the phase's name.

    \b
    Example:
      facebench release contest-kit.zip photos/ --out package/
    """
    from facebench.sealing.release import write_packages

    kits = _open_kits(kit)
    if phase:
        if phase not in kits:
            offered = "This kit has one package only." if "" in kits else f"Choose from {', '.join(kits)}."
            raise click.BadParameter(offered, param_hint="--phase")
        kits = {"": kits[phase]}
    count = sum(len(each.images) for each in kits.values())
    with click.progressbar(length=count, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        try:
            write_packages(kits, images, out, advance=lambda: bar.update(1))
        except OSError as error:
            raise click.ClickException(f"{out} cannot be written: {error.strerror}.") from error
    for folder, each in kits.items():
        count = len(each.images)
        written = f"{count:,} images" if count else "no images, since the dataset keeps your own names,"
        click.echo(f"Wrote {written} and {', '.join(each.lists)} to {out / folder}.")
    if len(kits) > 1:
        click.echo("Hand out each folder alone, and only once its phase opens.")


def _open_kits(argument: str) -> "dict[str, Kit]":
    from facebench.sealing.kit import unpack_phases

    if Path(argument).is_file():
        with Path(argument).open("rb") as file:
            return unpack_phases(file, name=argument)
    with from_app("evaluation.commands.kits:open_kit")(argument) as stored:
        return unpack_phases(stored, name=argument)
