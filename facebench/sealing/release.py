"""The participants' package: the lists, and renamed images that carry nothing but their pixels."""

import io
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from facebench.sealing.folders import locate
from facebench.sealing.kit import Kit
from facebench.tables.problems import Problem, Rejected

# One time for every file, late enough for a zip to hold.
FILE_TIME = datetime(2000, 1, 1, tzinfo=UTC).timestamp()


def write_packages(
    kits: Mapping[str, Kit], images: Path, out: Path, *, advance: Callable[[], object]
) -> None:
    """Each into the folder of its key, within `out`, which appears whole or not at all.

    `advance` is called after each image.
    """
    if out.exists() and any(out.iterdir()):
        raise Rejected(Problem("The folder is not empty. Name a new one.", file=str(out)))
    # Written in the order of the issued names, since a file system remembers the order of creation.
    names = [(key, *row) for key, kit in kits.items() for row in kit.images.sort("issued").rows()]
    sources = list(dict.fromkeys(source for _, source, _ in names))
    located = dict(zip(sources, locate(sources, images), strict=True))
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".release-", dir=out.parent) as scratch:
        packages = Path(scratch, "packages")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                contents = pool.map(_bare_png, (located[source] for _, source, _ in names))
                for (folder, _, name), content in zip(names, contents, strict=True):
                    _write(packages / folder / "images" / name, content)
                    advance()
            finally:
                pool.shutdown(cancel_futures=True)
        for folder, kit in kits.items():
            for name, content in kit.lists.items():
                _write(packages / folder / name, content)
        for path in packages.rglob("*"):
            os.utime(path, (FILE_TIME, FILE_TIME))
        if out.exists():
            out.rmdir()
        packages.rename(out)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _bare_png(file: Path) -> bytes:
    """The upright pixels in a new image, which has no tags, colour profile, palette or JPEG tables."""
    try:
        with Image.open(file) as opened:
            upright = ImageOps.exif_transpose(opened)
        pixels = _in_plain_mode(upright)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = f"The image cannot be read ({error}). Replace it with a sound copy."
        raise Rejected(Problem(cause, file=str(file))) from error
    encoded = io.BytesIO()
    Image.frombytes(pixels.mode, pixels.size, pixels.tobytes()).save(encoded, "PNG")
    return encoded.getvalue()


def _in_plain_mode(image: Image.Image) -> Image.Image:
    """RGB wherever that loses nothing, so that the mode does not tell how the original was stored."""
    if image.mode == "F" or image.mode.startswith("I"):
        deep = image.convert("I").convert("I;16")
        if deep.convert("I").convert("F").tobytes() != image.convert("F").tobytes():
            raise ValueError("its values do not fit a PNG's 16 bits")
        return deep
    colour = image.convert("RGBA")
    return colour.convert("RGB") if colour.getchannel("A").getextrema() == (255, 255) else colour
