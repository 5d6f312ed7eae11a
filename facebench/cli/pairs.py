from pathlib import Path
from typing import IO

import click


@click.command()
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.File("wb", atomic=True), default="-", help="Default: standard output.")
@click.option(
    "--pairs",
    type=click.IntRange(1),
    metavar="N",
    help="A multiple of 4. Default: 6,000, or as many as there are.",
)
@click.option("--folds", type=click.IntRange(2), metavar="N", help="Default: 10, or fewer for few subjects.")
@click.option("--seed", default=0, show_default=True, help="The same images and seed give the same list.")
def command(images: Path, out: IO[bytes], pairs: int | None, folds: int | None, seed: int) -> None:
    """Draw a pair list whose shape gives no label away: each image is in one pair only.

    IMAGES is a table with the columns image and subject, a folder with one folder for each subject, or
    LFW's people.txt. The list is a truth with labels: import it, and do not hand it out.

    \b
    Example:
      facebench pairs photos/ --out truth.csv
      facebench import table truth.csv --task verification --slug contest
    """
    from facebench.sealing.image_lists import read_images
    from facebench.sealing.pairs import draw_pairs

    table = draw_pairs(read_images(images), pairs=pairs, folds=folds, seed=seed)
    out.write(table.write_csv().encode())
    subjects = len({*table["subject_a"], *table["subject_b"]})
    public = (table["split"] == "public").sum()
    click.echo(
        f"Drew {len(table):,} pairs ({public:,} public) of {subjects:,} subjects "
        f"in {table['fold'].n_unique()} folds.",
        err=True,
    )
