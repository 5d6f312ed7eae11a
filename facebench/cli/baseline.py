from pathlib import Path
from typing import Any

import click

from facebench.cli.arguments import EXISTING, KINDS_EPILOG, load_protocol, protocol_arguments
from facebench.methods.registry import METHODS, load_method


@click.command(epilog="METHOD is one of:\n\n\b\n  " + "\n  ".join(METHODS) + f"\n\n{KINDS_EPILOG}")
@click.argument("name", type=click.Choice(list(METHODS)), metavar="METHOD")
@protocol_arguments
@click.option("--landmarks", type=EXISTING, help="The folder or zip of .pts files. Default: PATH.")
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of images. Default: PATH.",
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The CSV file to write."
)
def command(name: str, landmarks: Path | None, images: Path | None, out: Path, **source: Any) -> None:
    """Write a reference method's predictions, trained fold by fold.

    \b
    Examples:
      facebench baseline shape-svr scut-fbp5500 train_test_files.zip --landmarks landmarks/ --out shape.csv
      facebench baseline eigenfaces lfw pairs.txt --images lfw/ --out eigenfaces.csv
    """
    from facebench.methods.baseline import fits, predict
    from facebench.methods.pixels import write_whole

    path, method, protocol = source["path"], load_method(name), load_protocol(**source).spec
    if not fits(method, protocol):
        others = ", ".join(other for other in METHODS if fits(load_method(other), protocol))
        way_out = f"These do: {others}." if others else "No method does, as its pairs name no images."
        task = protocol.truth.brief.task
        raise click.UsageError(f"{name} does not fit the protocol {protocol.slug} ({task}). {way_out}")
    if method.needs_images and not (images or path.is_dir()):
        raise click.UsageError(f"{name} needs the images. Name their folder with --images.")
    if out.resolve() == path.resolve():
        raise click.BadParameter("That is the dataset's own file. Name another.", param_hint="--out")
    notes: list[str] = []
    table = predict(
        method,
        protocol,
        images=(images or path) if method.needs_images else None,
        landmarks=(landmarks or path) if method.needs_landmarks else None,
        notes=notes,
    )
    write_whole(out, table.write_csv().encode())
    click.echo(
        f"Wrote {name}'s predictions for {len(protocol.truth.table):,} trials of {protocol.slug} to {out}."
    )
    for note in notes:
        click.echo(f"Note: {note}")
