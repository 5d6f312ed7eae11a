"""Sentences that say how vectors became scores, for a result's notes and for a paper's methods."""

from collections.abc import Collection

SCORE, TEMPLATE = CONVENTIONS = ("A score is the", "A template is the")
METRICS = {"cosine": "cosine", "euclidean": "Euclidean distance"}
POOLING = {"weight": "weighted by its detector score", "media": "averaged within its video or photograph"}


def scoring(metric: str, dimensions: int) -> str:
    return f"{SCORE} {METRICS[metric]} of two embeddings of {dimensions:,} numbers."


def pooling(columns: Collection[str]) -> str:
    """From the columns of a truth's images."""
    steps = " and ".join(step for name, step in POOLING.items() if name in columns)
    each = f", each {steps}" if steps else ""
    return f"{TEMPLATE} sum of its images' vectors at their own length{each}, scaled to length 1."
