"""What `facebench apply` needs from the server's home."""

from functools import partial
from pathlib import Path

from benchmark.config.startup import start_and_migrate
from facebench.api.challenge import beside, read_text


def apply_here(file: Path, **options: bool) -> tuple[list[str], list[str]]:
    """Gives the changes and the notes."""
    start_and_migrate(repairing=True)
    from evaluation.challenges.applying import Options, apply
    from evaluation.challenges.file import read_challenge

    outcome = apply(read_challenge(read_text(file)), partial(beside, file), None, Options(**options))
    return outcome.changes, outcome.notes
