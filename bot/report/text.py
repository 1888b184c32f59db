"""Plain text that every format needs."""

from collections.abc import Callable, Iterable

from bot.placement.pod.constraints import FILLER, UNKNOWN
from bot.support import words

_STATUS_LENGTH = 140  # GitHub's limit on the description of a commit status


def printable(text: str) -> str:
    """One line, with control, format and direction characters spelt out so that they cannot act."""
    if UNKNOWN in text:  # the bot's own marker means nothing to a reader
        text = text.replace(FILLER, "example").replace(UNKNOWN, "(unknown)")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c in "\t\n\r" else ascii(c)[1:-1] for c in text)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def listed(names: Iterable[str], most: int = 3, quote: Callable[[str], str] = words.code) -> str:
    """Names in a sentence: "`a`, `b`, `c` and 7 more". A last one is named rather than counted."""
    return words.listed(map(quote, names), most + 1)


def one_line(text: str, ending: str = "") -> str:
    """The text as a commit status's description. It is cut to fit, and `ending` is kept."""
    ending = clipped(printable(ending), _STATUS_LENGTH // 2)
    return clipped(" ".join(printable(text).replace("`", "").split()), _STATUS_LENGTH - len(ending)) + ending
