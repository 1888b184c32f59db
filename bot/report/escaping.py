"""Text from a pull request, as Markdown that can only be read.

Forges find mentions, issue references and addresses after the Markdown is parsed, so a backslash stops none of them.
They leave code alone. So only plain words stay prose, and any other word becomes a code span.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from urllib.parse import quote

from markupsafe import Markup

from bot.report.text import clipped, printable

_PROSE_LENGTH = 2000
_CODE_LENGTH = 300
_ZERO_WIDTH = "\u200b"

# Characters with no meaning in Markdown: all that are not ASCII, which takes in curly quotes, dashes and emoji.
_LETTER = r"[A-Za-z0-9\x80-\U0010ffff]"
_WORD = rf"{_LETTER}(?:{_LETTER}|['.,=+/%-])*"
_PLAIN = re.compile(rf"""[("']*(?:{_WORD}[)"'?]*!*|\d\d?:\d\d)?[)"'.,:;?]*|[-&+=/]|--|->""")
# Plain to the eye, and still a link: an address, a commit, or a ticket such as GH-1.
_LINKED = re.compile(r"(?i:www\.|[0-9a-f]{7}|gh-\d)|[A-Z][A-Z0-9]*-\d")
# At the start of a line, these open a list, a definition, a heading or a command.
_OPENS_BLOCK = re.compile(r"\d+[.)]|[-:+=/]|--")


def prose(text: object) -> Markup:
    """The text as one line of Markdown. What stands in backticks stays code."""
    line = " ".join(printable(clipped(str(text), _PROSE_LENGTH)).split())
    pieces: list[tuple[bool, str]] = []  # whether it is code, and its text
    for index, part in enumerate(re.split(r"`([^`]+)`", line)):
        if index % 2:
            pieces.append((True, part))
        else:
            pieces += [(_is_active(word), word) for word in re.split("( )", part) if word]
    if pieces and _OPENS_BLOCK.fullmatch(pieces[0][1]):
        pieces[0] = (True, pieces[0][1])
    # Two spans side by side would make a longer run of backticks, which closes neither.
    runs = ((is_code, "".join(text for _, text in run)) for is_code, run in groupby(pieces, key=lambda each: each[0]))
    return Markup("".join(_span(run) if is_code else run for is_code, run in runs))


def code(text: object) -> Markup:
    return Markup(_span(printable(clipped(str(text), _CODE_LENGTH))))


def fence(lines: Iterable[str] | str, language: str = "", most: int = 60) -> Markup:
    """A code block of at most that many lines. It must start a line of the template."""
    every = lines.splitlines() if isinstance(lines, str) else list(lines)
    shown = ["\t".join(map(printable, clipped(line, _CODE_LENGTH).split("\t"))) for line in every[:most]]
    if len(every) > most:
        shown.append(f"… and {len(every) - most} more lines")
    # Some bots obey a slash command even inside a code block.
    body = re.sub(r"(?m)^(?=[ \t]*/)", _ZERO_WIDTH, _without_markers("\n".join(shown)))
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return Markup("\n".join([ticks + language, *([body] if shown else []), ticks]))


def verbatim(text: str, language: str) -> Markup | None:
    """A code block from which the text can be copied unchanged, or None if it cannot stand in a comment as it is."""
    lines = text.split("\n")
    is_safe = all(line.replace("\t", "").isprintable() and not line.lstrip().startswith("/") for line in lines)
    if not is_safe or "<!--" in text or "\N{REPLACEMENT CHARACTER}" in text:
        return None
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{ticks}{language}\n{text}\n{ticks}")


def link(label: Markup, url: str | None) -> Markup:
    """A Markdown link, or only its label without a URL. A part of the URL may be a path from the pull request."""
    return Markup(f"[{label}]({quote(url, safe=':/#%?=&', errors='replace')})") if url else label


def in_tables(markdown: str) -> str:
    """The Markdown with each pipe in a table's code spans escaped, since cells are cut before spans are seen."""

    def escape_row(row: re.Match[str]) -> str:
        return re.sub("`[^`]*`", lambda span: span[0].replace("|", r"\|"), row[0])

    return re.sub(r"(?m)^\| .*", escape_row, markdown)


def _is_active(word: str) -> bool:
    return word != " " and (not _PLAIN.fullmatch(word) or bool(_LINKED.search(word)))


def _span(text: str) -> str:
    return "`" + (_without_markers(text).replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}").strip() or " ") + "`"


def _without_markers(text: str) -> str:
    """The text with each HTML comment broken up, since markers are looked for in the raw body."""
    return text.replace("<!--", f"<!{_ZERO_WIDTH}--")
