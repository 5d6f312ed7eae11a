"""Embeddings that were sent as scores."""

from dataclasses import replace
from pathlib import Path

from facebench.datasets.truth import Trials
from facebench.embeddings.contents import NARROW
from facebench.embeddings.files import embeddings_of, read_embeddings
from facebench.embeddings.images import names_of, takes_embeddings
from facebench.embeddings.limits import limits_for
from facebench.embeddings.vectors import check_embeddings
from facebench.scoring.registry import task_of
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected

HOW = "--embeddings on the command line, `score_embeddings` in Python"
# Reading a long list's scores a second time would double the wait for their rejection.
_LONG_LIST = 1_000_000


def refuse_embeddings(file: object, trials: Trials, *, within: Limits | None = None) -> None:
    """For a path or data that was rejected as scores: rejects it in plainer words if it holds embeddings.

    A server passes its limits on scores as `within`, so that looking unpacks no more than they allow.
    """
    if not takes_embeddings(trials):
        return
    if isinstance(file, Path) and trials.table.height > _LONG_LIST:
        with file.open("rb") as start:
            if b"\0" not in start.read(1024):
                return
    limits = limits_for(len(names_of(trials).known))
    if within:
        limits = replace(within, rows=limits.rows, columns=limits.columns)
    try:
        if isinstance(file, Path):
            found = read_embeddings(file, name="", limits=limits)
        else:
            found = embeddings_of(file, limits)
        height, width = found.matrix.shape
        # A matrix of scores against a gallery is wide too, but has no rows for the gallery's images.
        if trials.brief.gallery:
            check_embeddings(found, trials, in_order=True)
    except Rejected:
        return
    if min(height, width) > NARROW:
        cause = f"These {height:,} rows of {width:,} numbers look like embeddings, not scores."
        other = "" if task_of(trials.brief).pairs_all_rows else ", or give one score for each pair"
        raise Rejected(Problem(f"{cause} Send them as embeddings ({HOW}){other}.")) from None
