"""Bytes to text."""

from charset_normalizer import from_bytes

from facebench.tables.problems import Problem, Rejected

# What Excel, PowerShell and Notepad write. Among all code pages, a few accents in a table of numbers mislead.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
NOT_TEXT = "This file is not text, nor any known kind of table. Save it as CSV."


def encoding_of(data: bytes) -> str:
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    # Accents in UTF-8 are valid Chinese too, which may rank first. Only UTF-16 and UTF-32 have zero bytes.
    if b"\0" not in data and any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    if (best := matches.best()) is None:
        raise Rejected(Problem(NOT_TEXT))
    return best.encoding


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data)).removeprefix("\ufeff")
