from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--allow-missing", is_flag=True, help="Exit with 0 even if the home has lost files.")
def command(file: Path, allow_missing: bool) -> None:
    """Write the home to one zip file, while the server runs or not.

    The file holds every label and the secret key. Keep it as safe as the home.

    \b
    Example:
      facebench backup facebench-backup.zip
    """
    from benchmark.storage.backups import back_up

    missing = back_up(file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    for name in missing:
        click.echo(f"Missing: {name}", err=True)
    if missing and not allow_missing:
        raise click.ClickException(
            "The home has lost these files, so the backup lacks them too. Copy them from an earlier backup. "
            "Importing a dataset's lists again also restores its truth."
        )
