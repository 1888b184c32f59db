"""Small pieces of sentences."""

from collections.abc import Iterable
from difflib import get_close_matches

_SINGULAR = {"are": "is", "have": "has", "lack": "lacks", "match": "matches", "fail": "fails"}


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower = {each.lower(): each for each in known}
    found = get_close_matches(word.lower(), list(by_lower), 1, cutoff)
    return by_lower[found[0]] if found else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    guess = nearest(word, choices)
    return f'did you mean "{guess}"?' if guess else f"use one of {', '.join(choices)}"


def code(value: object, limit: int = 200) -> str:
    """Text for a message, in backticks that it cannot close."""
    text = " ".join(str(value).replace("`", "'").split()) or '""'
    return f"`{text[: limit - 1]}…`" if len(text) > limit else f"`{text}`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Iterable[str], most: int = 4) -> str:
    """The items in a sentence: "a, b and c", or "a, b and 3 more"."""
    words = list(dict.fromkeys(items))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def conjugated(clause: str, count: int) -> str:
    """A refusal's clause, for that many nodes."""
    verb, _, rest = clause.partition(" ")
    return f"{_SINGULAR.get(verb, verb)} {rest}" if clause and count == 1 else clause
