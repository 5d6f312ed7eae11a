"""Bytes to text."""

from charset_normalizer import from_bytes

from facebench.tables.problems import Problem, Rejected

# What Excel, PowerShell and Notepad write. Among all code pages, a few accents in a table of numbers mislead.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
NOT_TEXT = "This file is not text, nor any known kind of table. Save it as CSV."


def encoding_of(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if match is None:
        raise Rejected(Problem(NOT_TEXT))
    return match.encoding


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data)).removeprefix("\ufeff")
