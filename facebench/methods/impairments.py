"""QLFW's 21 versions of one image."""

import io
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps
from scipy.ndimage import gaussian_filter

from facebench.methods.pixels import FAITHFUL_JPEG, encoded, read_image, to_image, write_whole

# Levels 1 to 4. Of the first three, QLFW's authors give only the two ends.
BITS_PER_PIXEL = (1, 0.5, 0.25, 0.15)
JPEG_QUALITIES = (40, 20, 10, 5)
NOISE_SIGMAS = (5, 10, 20, 40)
# The kernel's side and its sigma.
BLURS = ((5, 1), (5, 2), (7, 4), (9, 8))
# Changes 2 to 4 press the lightness into the middle, the upper and the lower half of its range.
DARKEST = {2: 64, 3: 128, 4: 0}
CLEAN = "or_0"
VERSIONS = (CLEAN, *(f"{code}_{level}" for code in ("j2", "jp", "wn", "gb", "co") for level in range(1, 5)))


def version_paths(stem: Path) -> dict[str, Path]:
    return {version: stem.with_name(f"{stem.name}_{version}.jpg") for version in VERSIONS}


def write_versions(source: Path, files: Mapping[str, Path], seed: int) -> None:
    image = read_image(source)
    # A comment would be carried into some versions and not into others.
    image.info.clear()
    for version, path in files.items():
        write_whole(path, impaired(image, version, seed))


def impaired(image: Image.Image, version: str, seed: int) -> bytes:
    """The JPEG file of a version such as `gb_2`."""
    code, level = version[:2], int(version[-1])
    if code == "jp":
        return encoded(image, "JPEG", quality=JPEG_QUALITIES[level - 1])
    changes: dict[str, Callable[[], Image.Image]] = {
        "or": lambda: image,
        "j2": lambda: Image.open(io.BytesIO(jpeg_2000(image, BITS_PER_PIXEL[level - 1]))),
        "wn": lambda: _noisy(image, NOISE_SIGMAS[level - 1], np.random.default_rng([seed, level])),
        "gb": lambda: _blurred(image, *BLURS[level - 1]),
        "co": lambda: _contrasted(image, level),
    }
    return encoded(changes[code](), "JPEG", **FAITHFUL_JPEG)


def jpeg_2000(image: Image.Image, bits_per_pixel: float) -> bytes:
    """A bare stream, as the headers of a file would use up a small image's bits."""
    bands = len(image.getbands())
    ratio = 8 * bands / bits_per_pixel
    options = {"irreversible": True, "mct": int(bands == 3), "no_jp2": True, "comment": b" "}
    return encoded(image, "JPEG2000", quality_mode="rates", quality_layers=[ratio], **options)


def _noisy(image: Image.Image, sigma: float, random: np.random.Generator) -> Image.Image:
    return to_image(random.normal(np.asarray(image), sigma))


def _blurred(image: Image.Image, side: int, sigma: float) -> Image.Image:
    values = np.asarray(image, np.float32)
    return to_image(gaussian_filter(values, sigma, radius=side // 2, mode="nearest", axes=(0, 1)))


def _contrasted(image: Image.Image, change: int) -> Image.Image:
    to_lab, to_rgb = _lab_transforms()
    lightness, *colour = to_lab.apply(image.convert("RGB")).split()
    if change in DARKEST:
        lightness = lightness.point(lambda value: DARKEST[change] + value // 2)
    else:
        lightness = ImageOps.equalize(lightness)
    return to_rgb.apply(Image.merge("LAB", (lightness, *colour))).convert(image.mode)


@cache
def _lab_transforms() -> tuple[ImageCms.ImageCmsTransform, ImageCms.ImageCmsTransform]:
    """`Image.convert` would build them anew for each image."""
    rgb, lab = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    return ImageCms.buildTransform(rgb, lab, "RGB", "LAB"), ImageCms.buildTransform(lab, rgb, "LAB", "RGB")
