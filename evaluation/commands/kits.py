"""What `facebench release` needs from the server's home."""

from typing import IO

import click

from benchmark.config.startup import start_and_migrate


def open_kit(slug: str) -> IO[bytes]:
    start_and_migrate()
    from benchmark.models import Dataset
    from evaluation.truths import kits

    dataset = Dataset.objects.filter(slug=slug).first()
    if not (kit := kits.open_kit(dataset) if dataset else None):
        raise click.BadParameter(f"There is no file, and no sealed dataset, {slug}.", param_hint="KIT")
    return kit
