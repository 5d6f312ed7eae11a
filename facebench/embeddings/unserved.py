"""The protocols that only embeddings can reasonably answer, which a server takes no uploads for."""

from dataclasses import replace

from facebench.datasets.spec import DatasetSpec
from facebench.tables.problems import Problem, Rejected

REMEDY = "A server takes no embeddings: score them with `facebench score --embeddings`."


def without_unserved(spec: DatasetSpec) -> DatasetSpec:
    """For an import. It leaves out searches among strangers, all pairs, and what names no pairs."""
    notes, kept = list(spec.notes), []
    for protocol in spec.protocols:
        truth = protocol.truth
        if truth.brief.galleries or (truth.images is not None and "image_a" not in truth.table):
            notes.append(f"{protocol.slug} was left out. {REMEDY}")
        else:
            kept.append(protocol)
    if not kept:
        raise Rejected(Problem(f"This dataset is scored from embeddings. {REMEDY}"))
    return replace(spec, protocols=tuple(kept), notes=tuple(notes))
