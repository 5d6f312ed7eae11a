import shlex
from pathlib import Path

import click

from facebench.cli.arguments import EXISTING
from facebench.datasets.registry import KINDS
from facebench.tables.problems import Rejected, counted


@click.command()
@click.argument("folder", type=EXISTING)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="A new folder, or that of a run to resume.",
)
@click.option(
    "--list",
    "given",
    type=(click.Choice(list(KINDS)), EXISTING),
    metavar="KIND PATH",
    help="Take the pairs and folds of an existing list. Default: draw new ones.",
)
@click.option("--protocol", metavar="SLUG", help="Of --list, where it has several.")
@click.option(
    "--pairs",
    type=click.IntRange(1),
    metavar="N",
    help="As for `facebench pairs`; with --list, a sample that is even in folds and labels.",
)
@click.option("--folds", type=click.IntRange(2), metavar="N", help="As for `facebench pairs`.")
@click.option("--all-images", is_flag=True, help="Write every version of every image, used or not.")
@click.option("--seed", default=0, show_default=True, help="Draws the noise and the pairs.")
def command(
    folder: Path,
    out: Path,
    given: tuple[str, Path] | None,
    protocol: str | None,
    pairs: int | None,
    folds: int | None,
    all_images: bool,
    seed: int,
) -> None:
    """Write pair lists in QLFW's manner, and the impaired images that they use.

    FOLDER has one folder of images for each subject. A table with the columns image and subject will do
    too, with paths from its own folder. The protocol view2-paired has every pair clean and in all 20
    impaired versions, and its results give the loss at each level.

    \b
    Examples:
      facebench impair photos/ --out impaired/
      facebench impair lfw/ --list lfw pairs.txt --pairs 600 --out impaired/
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
    from facebench.methods.impaired_lists import deal_versions, versions_used, write_lists
    from facebench.methods.impaired_set import name_images, write_images
    from facebench.methods.impairments import VERSIONS

    if out.resolve().is_relative_to(folder.resolve()):
        raise click.BadParameter("It lies among the originals. Name one beside them.", param_hint="--out")
    if given and folds:
        raise click.UsageError("A list brings its own folds. Leave out --folds.")
    if protocol and not given:
        raise click.UsageError("--protocol names a protocol of --list.")
    images = read_images(folder)
    originals = name_images(images)
    chosen = None
    if given:
        from facebench.methods.given_pairs import given_pairs, read_list

        chosen = given_pairs(read_list(*given, protocol), images, place=str(folder), pairs=pairs, seed=seed)
    else:
        try:
            chosen = draw_pairs(images, pairs=pairs, folds=folds, seed=seed)
        except Rejected as too_few:
            if pairs or folds:
                raise
            click.echo(f"Note: There will be no pair lists, but every version of each image. {too_few}")
    lists = {} if chosen is None else deal_versions(chosen, seed=seed)
    wanted = versions_used(lists) if lists and not all_images else {path: {*VERSIONS} for path in originals}
    new = write_images(folder if folder.is_dir() else folder.parent, originals, wanted, out, seed=seed)
    total = sum(map(len, wanted.values()))
    earlier = f" ({total - new:,} done earlier)" if new < total else ""
    click.echo(f"Wrote {total:,} versions of {counted(len(wanted), 'image')}{earlier} to {out}.")
    if chosen is not None:
        write_lists(lists, originals, out, seed=seed)
        click.echo(
            f"Wrote six lists of {len(chosen):,} pairs in {chosen['fold'].n_unique()} folds, and one of "
            f"those pairs in all {len(VERSIONS)} versions. Next:"
        )
        click.echo(f"  facebench import qlfw {shlex.quote(str(out))} --slug my-quality")
