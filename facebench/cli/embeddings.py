"""The options for files of embeddings, and scoring a file of either kind."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facebench.cli.arguments import Command

if TYPE_CHECKING:
    from facebench.api.protocol import Protocol
    from facebench.api.results import LocalResult
    from facebench.embeddings.space import MetricName

BAR_STEPS = 1000


def embedding_options(command: Command) -> Command:
    """[--embeddings [--metric cosine | euclidean]]"""
    metric = click.option(
        "--metric", type=click.Choice(["cosine", "euclidean"]), help="How to compare them. Default: cosine."
    )
    flag = click.option("--embeddings", is_flag=True, help="The file holds one vector for each image.")
    return flag(metric(command))


def require_fitting(*, embeddings: bool, metric: str | None, **for_scores: Any) -> None:
    if metric and not embeddings:
        raise click.UsageError("--metric is for embeddings. Give --embeddings too.")
    if embeddings and (for_scores["polarity"] or for_scores["column"]):
        raise click.UsageError(
            "--distance, --similarity and --column are for scores. Embeddings take --metric."
        )


def file_scorer(
    *, embeddings: bool, metric: "MetricName | None", **for_scores: Any
) -> Callable[["Protocol", Path], "LocalResult"]:
    """`for_scores` are the options of `Protocol.score`."""
    require_fitting(embeddings=embeddings, metric=metric, **for_scores)
    if not embeddings:
        return lambda protocol, file: protocol.score(file, **for_scores)
    return lambda protocol, file: _with_bar(protocol, file, metric or "cosine")


def _with_bar(protocol: "Protocol", file: Path, metric: "MetricName") -> "LocalResult":
    """The bar appears with the first step of long work, if a person is watching."""
    bar = click.progressbar(
        length=BAR_STEPS, label="Comparing", file=sys.stderr, hidden=not sys.stderr.isatty()
    )
    with ExitStack() as shown:

        def progress(done: int, steps: int) -> None:
            if not bar.entered:
                shown.enter_context(bar)
            bar.update(max(BAR_STEPS * done // steps - bar.pos, 0))

        return protocol.score_embeddings(file, metric=metric, progress=progress)
