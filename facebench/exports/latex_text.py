"""Any text as text that pdflatex can set, and that fits its place."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import repeat

from anyascii import anyascii
from pylatexenc.latexencode import RULE_REGEX, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

# All but what LaTeX prints with no package and in any font encoding: most of Latin, Greek and a few signs.
UNPRINTABLE = re.compile("[^ -~¡-žΑ-Ωα-ω–—‘’“”†‡•…€™←→−∞≈≠≤≥]|[«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų\u03a2]")  # noqa: RUF001
# What pylatexenc lets through, though it would open an argument of `\\`, form a ligature or change shape.
TRAPS = [
    (re.compile(r"[\[\]*]|-(?=-)|`|'(?=')|,(?=,)"), r"{\g<0>}{}"),
    (re.compile(r"\|"), r"\\textbar{}"),
    # The text font's dagger may be a bitmap, which publishers refuse.
    (re.compile("†"), r"$\\dagger$"),
]
ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_REGEX, TRAPS), "defaults"],
    replacement_latex_protection="braces-all",
    unknown_char_policy="ignore",
    unknown_char_warning=False,
)
# Most cells need nothing done to them, and a board has thousands.
PLAIN = re.compile(r"[A-Za-z0-9.()]+(?:[ -][A-Za-z0-9.()]+)*")
# Upper bounds for Computer Modern at 8 pt, in ems. The fonts of conferences are narrower.
EMS = {
    **dict.fromkeys(" .,:;'!|[]il", 0.34),
    **dict.fromkeys("()-/Ifjrst", 0.43),
    **dict.fromkeys("0123456789acegoz", 0.54),
    **dict.fromkeys("_bdhknpquvxy", 0.6),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw", 0.84),
}
WIDEST_EM = 1.1
# A word past the first length may break anywhere, and one past the second loses its middle.
LONG_WORD, LONGEST_WORD = 30, 120


def _latin(text: str) -> str:
    """Other scripts are transliterated, since pdflatex stops at them."""
    if PLAIN.fullmatch(text):
        return text
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(filter(str.isprintable, UNPRINTABLE.sub(lambda found: anyascii(found[0]), composed)))


def escape(text: str) -> str:
    return text if PLAIN.fullmatch(text) else str(ENCODER.unicode_to_latex(_latin(text)))


def clipped(text: str, most: int) -> str:
    """A long text loses its middle, and keeps its end, where versions differ."""
    latin, tail = _latin(text), most // 4
    return (
        latin if len(latin) <= most else f"{latin[: most - tail - 1]}\N{HORIZONTAL ELLIPSIS}{latin[-tail:]}"
    )


def prose(text: str, most: int = 2000) -> str:
    """Escaped for a paragraph or a caption, where a word that is wider than the line must be breakable."""

    def breakable(word: str) -> str:
        return r"\hskip0pt plus1pt{}".join(map(escape, word)) if len(word) > LONG_WORD else escape(word)

    return " ".join(breakable(clipped(word, LONGEST_WORD)) for word in clipped(text, most).split())


def ems(text: str) -> float:
    return sum(map(EMS.get, text, repeat(WIDEST_EM)))


def wrapped(text: str, room: float) -> list[str]:
    """Lines of at most `room` ems. A word is broken only where it is wider than that."""
    if ems(text) <= room:
        return [text]
    lines = [""]
    for word in text.split():
        for piece in _pieces(word, room):
            joined = f"{lines[-1]} {piece}".lstrip()
            lines[-1:] = [joined] if ems(joined) <= room else [lines[-1], piece]
    return lines


def _pieces(word: str, room: float) -> Iterator[str]:
    """Broken after a hyphen where there is one."""
    while ems(word) > room:
        fitting = next(end for end in range(1, len(word)) if ems(word[: end + 1]) > room)
        end = word.rfind("-", 1, fitting) + 1 or fitting
        yield word[:end]
        word = word[end:]
    yield word
