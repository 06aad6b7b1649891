"""Keeping a stranger's text from acting on a terminal, and counting in words."""

import re

# Control characters but tab and newline, lone surrogates, and the marks that reorder or break lines.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Return the text with every character that a terminal would obey written as an escape."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """As `inert`, for a name or a title, which must not be able to forge a line of its own."""
    return inert(text).replace("\n", "\\n")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
