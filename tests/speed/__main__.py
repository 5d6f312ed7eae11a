"""Times facebench beside its peers on synthetic inputs, and prints a Markdown table."""

import os
import platform
import tempfile
import time
from pathlib import Path

import click
import psutil

from tests.speed import (
    boards,
    bounds,
    challenges,
    corrections,
    embeddings,
    features,
    large,
    networks,
    pages,
    scaling,
    sealing,
    small,
    suites,
    uploads,
)
from tests.speed.inputs import IJBC_PAIRS, Inputs
from tests.speed.rows import HEADER

GROUPS = {
    "integers": large.integer_ids,
    "strings": large.text_ids,
    "metrics": large.metrics,
    "small": small.rows,
    "uploads": uploads.rows,
    "boards": boards.rows,
    "pages": pages.rows,
    "scaling": scaling.rows,
    "sealing": sealing.rows,
    "embeddings": embeddings.rows,
    "networks": networks.rows,
    "corrections": corrections.rows,
    "bounds": bounds.rows,
    "suites": suites.rows,
    "challenges": challenges.rows,
    "features": features.rows,
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--pairs", default=IJBC_PAIRS, show_default=True, help="The long list of pairs.")
@click.option("--trials", default=1_000_000, show_default=True, help="The larger size in the other groups.")
@click.option("--entries", default=10_000, show_default=True, help="The crowded board.")
@click.option("--seed", default=0, show_default=True)
def main(groups, **sizes):
    """Runs the groups that are named, or else all."""
    # The peers are installed with their bytecode, and so would facebench be.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    started = time.monotonic()
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores, {memory:.0f} GB, {platform.machine()}, Python {platform.python_version()}"
    )
    print(f"Load {os.getloadavg()[0]:.1f}, {sizes}")
    with tempfile.TemporaryDirectory(prefix="facebench-speed-") as folder:
        inputs = Inputs(Path(folder), **sizes)
        for name in groups or GROUPS:
            print(f"\n### {name}\n\n{HEADER}")
            for row in GROUPS[name](inputs):
                print(row, flush=True)
    print(f"\nTook {time.monotonic() - started:.0f} s.")


main()
