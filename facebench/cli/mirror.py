from pathlib import Path

import click

from facebench.tables.problems import counted


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Add the mirrored positions to a tree of collected images.

    FOLDER holds images such as 3/vanilla/pos_0/angle_1/IMG_0001.JPG. Flipped, pos_0 becomes m_pos_4 and
    pos_1 becomes m_pos_3, with the seven light angles in reverse. No file is replaced.

    \b
    Example:
      facebench mirror busts/
      facebench import mirror busts/
    """
    from facebench.methods.mirroring import add_mirrored

    mirrored = add_mirrored(folder)
    kept = f", and kept {mirrored.kept:,} found there" if mirrored.kept else ""
    click.echo(f"Added {counted(mirrored.written, 'mirrored image')} to {folder}{kept}.")
