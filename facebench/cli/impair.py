import shlex
from pathlib import Path

import click

from facebench.cli.arguments import EXISTING
from facebench.tables.problems import Rejected, counted


@click.command()
@click.argument("folder", type=EXISTING)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="A new folder, or that of a run to resume.",
)
@click.option("--pairs", type=click.IntRange(1), metavar="N", help="In each list, as for `facebench pairs`.")
@click.option("--folds", type=click.IntRange(2), metavar="N", help="As for `facebench pairs`.")
@click.option("--seed", default=0, show_default=True, help="Draws the noise and the pairs.")
def command(folder: Path, out: Path, pairs: int | None, folds: int | None, seed: int) -> None:
    """Write QLFW's 21 versions of each image, and six pair lists.

    FOLDER has one folder of images for each subject. A table with the columns image and subject will do
    too, with paths from its own folder.

    \b
    Example:
      facebench impair photos/ --out impaired/
      facebench import qlfw impaired/ --slug my-quality
    """
    from PIL import features

    from facebench.sealing.image_lists import read_images
    from facebench.sealing.pairs import draw_pairs

    if not (features.check("jpg_2000") and features.check("littlecms2")):
        raise click.ClickException(
            "This Pillow was built without OpenJPEG or Little CMS. Install one that has both: "
            "pip install --force-reinstall --only-binary :all: pillow"
        )
    from facebench.methods.impaired_set import name_images, write_images, write_lists

    if out.resolve().is_relative_to(folder.resolve()):
        raise click.BadParameter("It lies among the originals. Name one beside them.", param_hint="--out")
    images = read_images(folder)
    originals = name_images(images)
    try:
        drawn = draw_pairs(images, pairs=pairs, folds=folds, seed=seed)
    except Rejected as too_few:
        if pairs or folds:
            raise
        drawn = None
        click.echo(f"Note: There will be no pair lists. {too_few}")
    new = write_images(folder if folder.is_dir() else folder.parent, originals, out, seed=seed)
    earlier = f" ({len(originals) - new:,} done earlier)" if new < len(originals) else ""
    click.echo(f"Wrote 21 versions of {counted(len(originals), 'image')}{earlier} to {out}.")
    if drawn is not None:
        write_lists(drawn, originals, out, seed=seed)
        click.echo(f"Wrote six lists of {len(drawn):,} pairs in {drawn['fold'].n_unique()} folds. Next:")
        click.echo(f"  facebench import qlfw {shlex.quote(str(out))} --slug my-quality")
