"""What `facebench release` needs from the server's home."""

from typing import IO

import click

from benchmark.config.startup import start_and_migrate


def open_kit(slug: str) -> IO[bytes]:
    start_and_migrate()
    from benchmark.models import Dataset
    from evaluation.embeddings.kits import issued_kit

    dataset = Dataset.objects.filter(slug=slug).exclude(kit_file="").first()
    if dataset is None:
        raise click.BadParameter(f"There is no file, and no sealed dataset, {slug}.", param_hint="KIT")
    return issued_kit(dataset)
