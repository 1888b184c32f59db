"""Finding ids as people type them: in any case, in backticks, with commas or a full stop."""

import re
from collections.abc import Collection

_WORD = re.compile(r"(?:(?:and|&|ids?)\s+)*[`(\[]*([^\s,;]+?)[`)\].:!]*(?:[\s,;]+|\Z)", re.IGNORECASE)
FILLER_WORDS = ("id", "ids", "and", "&", "it", "this", "that", "these", "them", "all", "everything", "please", "the")


def leading_ids(text: str, known: Collection[str]) -> tuple[list[str], str]:
    """The ids at the start of the text, and the rest. The first word is always taken for an id."""
    ids: list[str] = []
    while word := _WORD.match(text):
        found = word[1].lower()
        # "facade" has the form of an id, and may start a reason.
        if ids and found not in known and not re.fullmatch(r"(?=.*\d)[0-9a-f]{6,12}", found):
            break
        ids.append(found)
        text = text[word.end() :]
    return list(dict.fromkeys(ids)), text.lstrip("-\N{EN DASH}\N{EM DASH}: ")
