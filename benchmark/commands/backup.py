from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the home to one zip file, while the server runs or not.

    The file holds every label and the secret key. Keep it as safe as the home.

    \b
    Example:
      facebench backup facebench-backup.zip
    """
    from benchmark.storage.backups import back_up

    back_up(file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
