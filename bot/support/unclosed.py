"""Find the bracket or quote that a slip left open. A parser notices that only on a later, correct line."""

import re

_TOKEN = re.compile(
    r"""(?<![^\s\[{,])(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|["']|#[^\n]*)|(?<=":)"(?:[^"\\]|\\.)*+"|[\[\]{}]""",
    re.DOTALL,
)
_CLOSERS = {"[": "]", "{": "}"}


def unclosed(text: str, noticed: int, in_brackets: bool) -> tuple[int, str] | None:
    """The line of what is open where a YAML parser gave up, and a clause that says so. None if nothing is."""
    stack: list[re.Match[str]] = []

    lines = text.split("\n", noticed)
    start, end = (sum(len(each) + 1 for each in lines[:count]) for count in (noticed - 1, noticed))

    def line(offset: int) -> int:
        return text.count("\n", 0, offset) + 1

    for token in _TOKEN.finditer(text):
        first = token[0][0]
        if first in "\"'":
            # The next quote, which was to open another text, closes this one.
            is_open = len(token[0]) == 1 or token.start() < start <= token.end() < end
            if is_open and token.start() < end:
                return line(token.start()), "the quote that opens on this line is not closed"
        elif first in _CLOSERS:
            stack.append(token)
        elif first != "#" and stack:
            if _CLOSERS[stack[-1][0]] != first:
                break
            stack.pop()
    for token in reversed(stack if in_brackets else []):
        if token.start() < end:
            return line(token.start()), f"the `{token[0]}` on this line is not closed"
    return None
