"""What was not checked, grouped by cause, so that a large repository's gaps take a few lines."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.model.review import Skip
from bot.report.text import listed

_TOLD_ONE_BY_ONE = 3
_NAMES = re.compile(r"(?<!add )`[^`]*`(?:(?:,| and) (?:`[^`]*`|\d+ more))*|add `[^`]*`")
_PARTICULAR = re.compile(r"\S*[/.\d\"'<]\S*")  # in a program's message: a path, a number or a quoted name
# What to do about a cause whose own words do not say it.
_REMEDIES = {
    r"^the (chart|dependency) .* offline": "Allow downloads, or put the charts' archives into `PLACEMENT_CHART_DIR`.",
    r"offline": "Allow downloads.",
    r"lists only some of the nodes": "List the other nodes, and remove `partial`.",
    r"the inventory does not tell": "`placement-bot snapshot` records what the nodes really have.",
    r"Jsonnet|a program that is not run|plugin": "`check --rendered` reviews the output of any tool.",
}


class Gap(NamedTuple):
    """Sources that went unchecked for one cause. The reason is the first source's."""

    sources: tuple[str, ...]
    reason: str
    remedy: str = ""


def by_cause(skips: Iterable[Skip]) -> list[Gap]:
    """The causes that bear on the change come first."""
    groups: dict[tuple[bool, str], list[Skip]] = {}
    for skip in sorted(skips, key=lambda each: not each.unchecked):
        groups.setdefault((skip.unchecked, _NAMES.sub(_without_names, skip.reason)), []).append(skip)
    return [gap for group in groups.values() for gap in _gaps(group)]


def as_line(gap: Gap) -> str:
    first, *others = gap.sources
    if not others:
        return f"{first}: {gap.reason}"
    return f"{first}: {gap.reason}. Likewise {listed(others, quote=str)}. {gap.remedy}"


def _without_names(found: re.Match[str]) -> str:
    """A host to allow is a cause of its own, and so is each kind of message from a program."""
    if found[0].startswith("add "):
        return found[0]
    is_message = found[0].count("`") == 2 and found[0].count(" ") > 3
    return " ".join(_PARTICULAR.sub("", found[0]).split()) if is_message else ""


def _gaps(group: list[Skip]) -> Iterator[Gap]:
    sources, reason = tuple(dict.fromkeys(each.source for each in group)), group[0].reason
    if len(sources) <= _TOLD_ONE_BY_ONE:
        for source in sources:
            own = [each.reason for each in group if each.source == source]
            own = own if len(own) <= _TOLD_ONE_BY_ONE else [f"{own[0]}. Likewise {len(own) - 1} more"]
            yield from (Gap((source,), each) for each in own)
    else:
        yield Gap(sources, reason, next((text for cause, text in _REMEDIES.items() if re.search(cause, reason)), ""))
