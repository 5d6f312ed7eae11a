import os
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from facebench.cli.arguments import EXISTING, EXISTING_FILE, KINDS_EPILOG, load_protocol, protocol_arguments
from facebench.cli.terminal import print_notes
from facebench.methods.networks.settings import BATCH_SIZE, EPOCHS, NETWORKS, SIZE, SMALLEST_SIZE, Settings
from facebench.methods.registry import METHODS, load_method

TRAINING_OPTIONS = ("epochs", "learning_rates")
NETWORK_OPTIONS = ("frozen", "weights", "random_weights", "batch_size", "size", "cpu", *TRAINING_OPTIONS)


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
@click.option("--frozen", is_flag=True, help="Fit ridge regression on a network's fixed features.")
@click.option("--weights", type=EXISTING_FILE, help="A network's first weights. Default: the model hub's.")
@click.option("--random-weights", is_flag=True, help="Start a network from random weights.")
@click.option(
    "--epochs", type=click.IntRange(1), default=EPOCHS, show_default=True, help="The best one is kept."
)
@click.option(
    "--learning-rate",
    "learning_rates",
    type=click.FloatRange(0, 1, min_open=True),
    multiple=True,
    help="Give it several times, and the best is kept. Default: the network's own.",
)
@click.option(
    "--batch-size", type=click.IntRange(2), default=BATCH_SIZE, show_default=True, help="Images a step."
)
@click.option(
    "--size",
    type=click.IntRange(SMALLEST_SIZE, 1024),
    default=SIZE,
    show_default=True,
    help="The side of a network's input, in pixels.",
)
@click.option("--cpu", is_flag=True, help="Use no GPU.")
def command(name: str, landmarks: Path | None, images: Path | None, out: Path, **source: Any) -> None:
    """Write a reference method's predictions, trained fold by fold.

    \b
    Examples:
      facebench baseline shape-svr scut-fbp5500 train_test_files.zip --landmarks landmarks/ --out shape.csv
      facebench baseline eigenfaces lfw pairs.txt --images lfw/ --out eigenfaces.csv
      facebench baseline resnet18 scut-fbp5500 train_test_files.zip --images Images/ --out resnet18.csv
    """
    from facebench.methods.baseline import fits, predict
    from facebench.methods.networks.checkpoints import remove_checkpoints
    from facebench.methods.pixels import write_whole

    checkpoints = out.with_name(f"{out.name}.checkpoints")
    chosen = {option: source.pop(option) for option in NETWORK_OPTIONS}
    settings = Settings(**chosen, checkpoints=checkpoints, say=partial(click.echo, err=True))
    _check_options(name, settings)
    path, method, protocol = source["path"], load_method(name, settings), load_protocol(**source).spec
    if not fits(method, protocol):
        others = ", ".join(other for other in METHODS if fits(load_method(other), protocol))
        way_out = f"These do: {others}." if others else "No method does, as its pairs name no images."
        task = protocol.truth.brief.task
        raise click.UsageError(f"{name} does not fit the protocol {protocol.slug} ({task}). {way_out}")
    if method.needs_images and not (images or path.is_dir()):
        raise click.UsageError(f"{name} needs the images. Name their folder with --images.")
    if out.resolve() == path.resolve():
        raise click.BadParameter("That is the dataset's own file. Name another.", param_hint="--out")
    _check_writable(out)
    notes: list[str] = []
    table = predict(
        method,
        protocol,
        images=(images or path) if method.needs_images else None,
        landmarks=(landmarks or path) if method.needs_landmarks else None,
        notes=notes,
    )
    write_whole(out, table.write_csv().encode())
    if name in NETWORKS and not settings.frozen:
        remove_checkpoints(checkpoints)
    click.echo(
        f"Wrote {name}'s predictions for {len(protocol.truth.table):,} trials of {protocol.slug} to {out}."
    )
    print_notes(notes)


def _check_options(name: str, settings: Settings) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if context.get_parameter_source(option.name or "") is ParameterSource.DEFAULT:
            continue
        if option.name in NETWORK_OPTIONS and name not in NETWORKS:
            raise click.UsageError(f"{option.opts[0]} is for the networks: {', '.join(NETWORKS)}.")
        if option.name in TRAINING_OPTIONS and settings.frozen:
            raise click.UsageError(
                f"A frozen network is not trained. Leave out {option.opts[0]} or --frozen."
            )
    if settings.weights and settings.random_weights:
        raise click.UsageError("Give --weights or --random-weights, not both.")


def _check_writable(out: Path) -> None:
    """Now, and not after hours of training."""
    folder = next(folder for folder in out.resolve().parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise click.BadParameter(f"No file can be written in {folder}.", param_hint="--out")
