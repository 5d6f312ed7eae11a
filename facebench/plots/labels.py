"""Any text as a label that the font can draw and that fits its place."""

import unicodedata
from functools import cache
from pathlib import Path

import matplotlib
from anyascii import anyascii
from matplotlib.ft2font import FT2Font, LoadFlags

from facebench.plots.style import SMALL

LONGEST = 160


@cache
def _font() -> FT2Font:
    """The one that matplotlib ships and draws with by default."""
    return FT2Font(str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")))


@cache
def _advance(char: str) -> float:
    """In ems."""
    return _font().load_char(ord(char), LoadFlags.NO_SCALE).horiAdvance / _font().units_per_EM


def width(text: str) -> float:
    """In points, at the size of legends and ticks."""
    return sum(map(_advance, text)) * SMALL


def fitted(text: str, room: float) -> str:
    """Scripts that the font lacks are transliterated. A long text keeps its end, where versions differ."""
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    known = "".join(char if _font().get_char_index(ord(char)) else anyascii(char) for char in composed)
    # Combining marks can be stacked to any height.
    label = whole = "".join(char for char in known if char.isprintable() and not unicodedata.combining(char))
    kept = min(len(whole), LONGEST)
    while kept > 3 and width(label) > room:
        kept -= 1
        tail = min(kept // 2, 12)
        label = f"{whole[: kept - tail].rstrip()}\N{HORIZONTAL ELLIPSIS}{whole[-tail:].lstrip()}"
    return label
