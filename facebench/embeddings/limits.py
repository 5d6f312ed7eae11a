"""How large a file of embeddings may be."""

from facebench.tables.limits import MB, Limits
from facebench.tables.problems import Problem, Rejected

MOST_DIMENSIONS = 16_384
# Each image has room for 2,048 numbers in float64, or in a CSV file's text.
BYTES_PER_IMAGE = 24_000
# A short list still takes a file that covers many more images, or has longer vectors.
SPARE_BYTES = 1000 * MB
SPARE_ROWS = 1_000_000
# Outside this range a vector's squared length does not fit float32.
SHORTEST, LONGEST = 1e-15, 1e15


def limits_for(images: int) -> Limits:
    size = SPARE_BYTES + BYTES_PER_IMAGE * images
    return Limits(size, size, rows=SPARE_ROWS + 2 * images, columns=MOST_DIMENSIONS + 16, document_bytes=size)


def check_dimensions(count: int) -> None:
    if not 2 <= count <= MOST_DIMENSIONS:
        cause = f"An embedding has from 2 to {MOST_DIMENSIONS:,} numbers, but a row here has {count:,}."
        remedy = "If these are scores, do not send them as embeddings." if count < 2 else "Save shorter ones."
        raise Rejected(Problem(f"{cause} {remedy}"))
