"""Templates: several images of one subject as one vector."""

import numpy as np
import polars as pl

from facebench.embeddings.space import Space, cut, on_every_core, unload
from facebench.metrics.estimate import Floats, Ints

# About so many numbers are pooled at a time.
BLOCK = 1 << 19


def pooled(images: Space, members: pl.DataFrame) -> tuple[pl.Series, Floats]:
    """The templates' names and vectors. `images` has an item for each row of `members`.

    An image without a face adds nothing, and a template of only such images is a row of zeros.
    """
    from scipy.sparse import csr_array

    weight = pl.col("weight").cast(pl.Float64) if "weight" in members else pl.repeat(1.0, pl.len())
    if "media" in members:
        weight = weight / pl.len().over("template", "media")
    # A sum's last bits depend on its order, which the names fix.
    rows = members.select("template", "image", weight=weight).with_row_index().sort("template", "image")
    runs = rows["template"].rle().struct.unnest()
    starts: Ints = np.concatenate([[0], runs["len"].to_numpy().cumsum(dtype=np.int64)])
    items, weights = rows["index"].to_numpy(), rows["weight"].to_numpy()
    templates = np.empty((len(runs), images.width))

    def pool(block: slice) -> None:
        bounds = starts[block.start : block.stop + 1]
        span = slice(bounds[0], bounds[-1])
        mixing = csr_array((weights[span], np.arange(bounds[-1] - bounds[0]), bounds - bounds[0]))
        sums = mixing @ images.doubles(items[span])
        unload(images.matrix, span)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        templates[block] = sums / np.where(lengths > 0, lengths, 1)

    with on_every_core(pool, cut(len(runs), max(1, BLOCK * len(runs) // (len(rows) * images.width)))) as done:
        list(done)
    return runs["value"], templates
