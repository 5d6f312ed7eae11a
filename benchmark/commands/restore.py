from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Unpack a backup into an empty home.

    \b
    Example:
      FACEBENCH_HOME=restored facebench restore facebench-backup.zip
    """
    from benchmark.config.home import home
    from benchmark.storage.backups import restore

    restore(file)
    click.echo(f"Restored to {home()}. Start it with `facebench serve`.")
