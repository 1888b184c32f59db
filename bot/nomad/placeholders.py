"""Text that another tool fills in before Nomad sees a file, such as `{{ dc }}` or `__DC__`. It is unknown."""

import re
from typing import NamedTuple

from bot.placement.pod.constraints import UNKNOWN

UNKNOWN_NUMBER = 1_987_654_321  # stands in for a count, a size or a port
OMITTED = "#__omitted__"  # stands in for a line that is only a placeholder, which may become any text

# The first words of Nomad's own attributes. Without `attr.` before it, such a name is a slip and no placeholder.
_BARE_ATTRIBUTES = "platform|kernel|cpu|os|driver|unique"

_PLACEHOLDER = re.compile(
    rf"{UNKNOWN}|\{{\{{|\{{%|<%|\[\[(?:[-.]? |\.\w|\w+[ .])|__[A-Za-z0-9]\w{{0,200}}?__|([@%]){{1,2}}[A-Z_]{{2,80}}\1"
    rf"|\$\{{(?!(?:attr|meta|node|device|{_BARE_ATTRIBUTES})\.)|\$[A-Z_]{{2}}|<[A-Z_-]{{2,80}}>"
)
_TAG = re.compile(
    r"\{\{(?P<braces>(?:(?!\{\{).){0,500}?)\}\}|\[\[(?P<brackets>(?:[-.]? |\.\w|\w+[ .])[^\n]{0,500}?)\]\]"
    r"|\{%(?P<jinja>[^%]{0,2000})%\}|\{#(?P<comment>[^#]{0,2000})#\}|<%(?P<ruby>[^%]{0,500})%>"
    r"|^[ \t]{0,200}%\{(?P<directive>[^{}\n]{0,500})\}[ \t]*$|\$\{(?P<shell>[^{}\n]{0,200})\}",
    re.MULTILINE,
)
_CONTROL = re.compile(
    r"[-+~ ]*(?:(?P<opens>if|for|range|with|define|macro|block)|(?P<closes>end(?:if|for|macro|block|with)?)"
    r"|else|elif|raw|endraw|set|/\*|\$\w+ *:?=)(?![\w.])"
)
_OPEN, _CLOSE = r"(?:\{%|\{\{|\[\[)[-+ ]{0,9}", r"[-+ ]{0,9}(?:%\}|\}\}|\]\])"
_INLINE = re.compile(rf"{_OPEN}(?:if|for|range|with) [^\n]{{0,1000}}{_OPEN}end(?:if|for)?{_CLOSE}")
_IN_LABEL = re.compile(r'(?m)^[ \t]{0,99}(?:job|group|task) +"[^"\n]{0,200}\$\{')
# Where HCL takes no `${…}`: outside quotes, and in a block's label.
_OUTSIDE_STRINGS = re.compile(r"""\s*(?:[\w."-]+\s*=\s*\[?\s*|\w+\s+"[^"]*)?""")


def is_unknown(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def has_placeholder_label(text: str) -> bool:
    return bool(_IN_LABEL.search(text))


class Masked(NamedTuple):
    """A template as plain HCL, line for line."""

    text: str
    depths: tuple[int, ...] = ()  # for each line, how many of the template's conditions and loops enclose it

    def depth(self, line: int) -> int:
        return self.depths[line - 1] if 0 < line <= len(self.depths) else 0


def masked(template: str) -> Masked:
    """The template with each expression as a name such as `__dc__`, and with every branch of its conditions kept."""
    template = "\n".join(map(_without_inline_conditions, template.split("\n")))
    pieces: list[str] = []
    depths: list[int] = [0]
    at = depth = 0
    for tag in _TAG.finditer(template):
        before, inner = template[at : tag.start()], tag[tag.lastgroup or 0]
        depths += [depth] * (before.count("\n") + tag[0].count("\n"))
        left = template[max(tag.start() - 300, 0) : tag.start()].rpartition("\n")[2]
        right = template[tag.end() : tag.end() + 300].partition("\n")[0]
        control = None if tag.lastgroup == "shell" else _CONTROL.match(inner)
        if tag.lastgroup == "shell" and (inner.startswith(("var.", "local.")) or not _OUTSIDE_STRINGS.fullmatch(left)):
            text = tag[0]
        elif control or tag.lastgroup == "comment":
            step = bool(control and control["opens"]) - bool(control and control["closes"])
            text, depth = "", max(depth + step, 0)
            depths[-1] = max(depths[-1], depth)
        else:
            text = _name(inner) if (left + right).strip() else f"{OMITTED}{_name(inner)}"
        pieces += [before, text, "\n" * tag[0].count("\n")]
        at = tag.end()
    return Masked("".join([*pieces, template[at:]]), (*depths, *[depth] * template.count("\n", at)))


def _without_inline_conditions(line: str) -> str:
    """A condition or loop within a line gives one unknown value."""
    found = _INLINE.search(line)
    return line.replace(found[0], _name(found[0])) if found and line[: found.start()].strip() else line


def _name(expression: str) -> str:
    return f"__{'_'.join(re.findall('[A-Za-z0-9]+', expression))[:150] or 'x'}__"
