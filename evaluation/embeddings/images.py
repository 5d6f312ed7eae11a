"""The images to embed: each truth version's own list, and a dataset's images.csv."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

import polars as pl

from benchmark.models import Dataset, Protocol, TruthVersion
from benchmark.storage.files import local_path, store
from facebench.datasets.truth import Truth
from facebench.embeddings.images import images_of, takes_embeddings
from facebench.embeddings.limits import limits_for


def listed_images(truth: Truth, *, sealed: bool) -> pl.DataFrame:
    """With no rows where embeddings cannot answer the truth."""
    trials = truth.trials(sealed=sealed)
    if not takes_embeddings(trials):
        return pl.DataFrame({"image": []})
    if trials.images is None and "image_a" in trials.table:
        # Few of a long list's pairs bring a new image.
        new = pl.any_horizontal(pl.col("image_a", "image_b").is_first_distinct())
        trials = replace(trials, table=trials.table.filter(new))
    return images_of(trials).to_frame()


def store_images(version: TruthVersion, truth: Truth) -> None:
    """Fills in the version's two unsaved fields."""
    images = listed_images(truth, sealed=version.sealed)
    version.images = len(images)
    if version.images:
        name = f"{version.truth_file.rpartition('/')[0]}/images-{'sealed' if version.sealed else 'open'}.csv"
        version.images_file = store(name, images.write_csv)


def _count(version: TruthVersion) -> int:
    """A version that an older facebench stored gets its list when that is first needed."""
    if version.images is None and version.takes_embeddings:
        store_images(version, version.load())
        version.save(update_fields=["images", "images_file"])
    return version.images or 0


def opened_protocols(dataset: Dataset, now: datetime) -> list[Protocol]:
    """Those that take embeddings, in the phases that have opened."""
    opened = dataset.protocols.exclude(phase__opens_at__gt=now).select_related("phase", "truth")
    return [protocol for protocol in opened if _count(protocol.truth)]


def images_csv(versions: Sequence[TruthVersion]) -> pl.Series:
    """Each image once. Sealed names are sorted, as their order would tell which protocols they serve."""
    lists = [pl.Series("image", [], pl.String)]
    for version in versions:
        with local_path(version.images_file) as path:
            lists.append(pl.read_csv(path, infer_schema=False).to_series())
    images = pl.concat(lists).unique(maintain_order=True)
    return images.sort() if any(version.sealed for version in versions) else images


def embeddings_limit(protocols: Iterable[Protocol]) -> int:
    """In bytes. A file may hold every protocol's images."""
    return limits_for(sum(protocol.truth.images or 0 for protocol in protocols)).upload_bytes
