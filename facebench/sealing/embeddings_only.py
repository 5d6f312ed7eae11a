"""Sealed protocols that take only embeddings. All that they issue is one column of opaque image names."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from facebench.datasets.spec import ProtocolSpec
from facebench.datasets.truth import Truth
from facebench.embeddings.images import images_of, takes_embeddings
from facebench.sealing.kit import Kit
from facebench.sealing.names import Names
from facebench.tables.problems import Problem, Rejected

DESCRIPTION = "Give one embedding for each image of images.csv. Which images are compared is not told."


def answerable(protocols: Sequence[ProtocolSpec], notes: list[str], *, keep_ids: bool) -> list[ProtocolSpec]:
    """Those that embeddings can answer, without the lists that would be issued beside their trials."""
    if keep_ids:
        cause = "A dataset that takes only embeddings issues opaque names, as its own may tell the subjects."
        raise Rejected(Problem(f"{cause} Leave out --keep-ids."))
    kept = [each for each in protocols if takes_embeddings(each.truth.trials(sealed=True))]
    if not kept:
        cause = "Embeddings answer only a verification or an identification whose trials name images."
        raise Rejected(Problem(f"{cause} Leave out --embeddings-only."))
    notes += [
        f"{each.slug} was left out: embeddings cannot answer it." for each in protocols if each not in kept
    ]
    return [replace(each, materials={}) for each in kept]


def images_alone(
    sealed: Sequence[ProtocolSpec], own: Sequence[ProtocolSpec], *, key: bytes
) -> tuple[list[ProtocolSpec], Kit]:
    """The sealed protocols with their trials and galleries withheld. `own` are the same before sealing."""
    lists = [
        each.truth.images
        if each.truth.images is not None
        else images_of(each.truth.trials(sealed=False)).to_frame()
        for each in own
    ]
    names = Names.keyed((rows["image"] for rows in lists), key=key, letter="i", keep=False)
    protocols = []
    for protocol, rows in zip(sealed, lists, strict=True):
        truth = protocol.truth
        images = _issued(rows if truth.images is None else truth.images, names, key=key)
        truth = Truth(replace(truth.brief, embeddings_only=True), truth.table, images)
        protocols.append(replace(protocol, description=DESCRIPTION, truth=truth))
    issued = names.issue(names.own.alias("image"))
    return protocols, Kit(pl.DataFrame({"source": names.own, "issued": issued}), {}).of_images(issued)


def _issued(rows: pl.DataFrame, names: Names, *, key: bytes) -> pl.DataFrame:
    """In the order of the opaque names, which only the key decides."""
    rows = rows.with_columns(names.issue(rows["image"]))
    if "template" not in rows:
        return rows.sort("image")
    # The trials name templates in their image columns, and so under the same opaque names.
    templates = Names.keyed([rows["template"]], key=key, letter="i", keep=False)
    return rows.with_columns(template=templates.issue(rows["template"].alias("image"))).sort(
        "image", "template"
    )
