"""Image files, read as 8-bit grey or RGB and written whole or not at all."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageOps

from facebench.tables.problems import Problem, Rejected

# At this quality, and with colour at full resolution, JPEG changes a value by about one step of 255.
FAITHFUL_JPEG = {"quality": 100, "subsampling": 0}


def read_image(path: Path, *, at_least: int | None = None) -> Image.Image:
    """Upright, as a viewer shows it. With `at_least`, a JPEG may be decoded smaller, which is far quicker."""
    try:
        with Image.open(path) as opened:
            if at_least:
                opened.draft(None, (at_least, at_least))
            image = ImageOps.exif_transpose(opened)
        if image.mode == "F":
            raise ValueError("its values are floating-point numbers, of unknown range")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        problem = Problem(f"This is no readable image ({error}). Replace it.", file=str(path))
        raise Rejected(problem) from error
    # Pillow would clip 16 bits to 8, and leave a white picture.
    if image.mode.startswith("I"):
        return to_image(np.asarray(image) / 257)
    return image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")


def to_image(values: npt.NDArray[Any]) -> Image.Image:
    return Image.fromarray(values.round().clip(0, 255).astype(np.uint8))


def grey_square(image: Image.Image, side: int) -> npt.NDArray[np.float64]:
    return np.asarray(image.convert("L").resize((side, side), Image.Resampling.LANCZOS), np.float64) / 255


def encoded(image: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def write_whole(path: Path, content: bytes) -> None:
    """A run that is stopped leaves no half of a file for the next run to take as done."""
    temporary = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content)
        temporary.replace(path)
    except OSError as error:
        raise Rejected(Problem(f"The file cannot be written: {error.strerror}.", file=str(path))) from error
