"""The map for a terminal: a table for each cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import TextIO

from bot.model.map import Cell, ClusterMap, Map, MapNode, Standing
from bot.report.caveats import caveat
from bot.report.gaps import as_line, by_cause
from bot.report.maps.wording import about, age, headline, origin, overview, remark, share, title
from bot.report.terminal import BOLD, DIM, RED, YELLOW, Line, painted, section
from bot.report.text import printable
from bot.support.words import listed

_RED = (Standing.LOSES_ALL, Standing.LOSES_REPLICA, Standing.NO_NODE)
_ROOM_FOR_TITLES = 60
_ROOM_FOR_NAMES = 60  # a longer name pushes its own row out of line, and not the whole table off the screen
_NODES_NAMED = 6


def as_table(found: Map, stream: TextIO) -> str:
    return painted(_lines(found), stream)


def _lines(found: Map) -> Iterator[Line]:
    for cluster in found.clusters:
        yield from section(f"{cluster.name}: {overview(cluster)}", _cluster(cluster))
    yield from section("Not checked", ((as_line(gap), "") for gap in by_cause(found.skipped)))
    yield from ((notice, YELLOW) for notice in found.notices)
    yield "; ".join(each.text for each in headline(found)), BOLD


def _cluster(cluster: ClusterMap) -> Iterator[Line]:
    titles = [title(each, cluster) for each in cluster.columns]
    is_lettered = sum(len(each) + 2 for each in titles) > _ROOM_FOR_TITLES or len(set(titles)) < len(titles)
    heads = list(ascii_uppercase[: len(titles)]) if is_lettered else titles
    if cluster.rows:
        yield from _table(cluster, heads)
        yield "", ""
    for head, name, column in zip(heads, titles, cluster.columns, strict=True):
        is_one = len(column) == 1
        names = ((name if is_one else node.name, about(node, column)) for node in column)
        members = listed((f"{each} ({text})" if text else each for each, text in names), _NODES_NAMED)
        legend = ": ".join([*[head] * is_lettered, *[name] * (not is_one), members])
        if legend != name:
            yield legend, DIM
    if sentence := f"{age(cluster)} {caveat([cluster])}".strip():
        yield sentence, DIM


def _table(cluster: ClusterMap, titles: Sequence[str]) -> Iterator[Line]:
    heads = ["workload", "nodes", *titles, "source"]
    body = [
        [
            f"{row.workload} in {row.namespace}" if row.namespace else row.workload,
            share(row, cluster),
            *(_mark(*each) for each in zip(row.cells, cluster.columns, strict=True)),
            origin(row),
        ]
        for row in cluster.rows
    ]
    grid = [list(map(printable, texts)) for texts in (heads, *body)]
    widths = [min(max(map(len, texts)), _ROOM_FOR_NAMES) for texts in zip(*grid, strict=True)]
    lines = ["  ".join(text.ljust(width) for text, width in zip(texts, widths, strict=True)) for texts in grid]
    doubts = Counter(row.remark for row in cluster.rows if row.standing is Standing.NOT_CHECKED)
    usual = next((remark for remark, count in doubts.most_common(1) if count > 1), "")
    yield lines[0], BOLD
    for row, line in zip(cluster.rows, lines[1:], strict=True):
        yield line, RED if row.standing in _RED else YELLOW * row.is_trouble
        if any(remark(row)) and not (usual and row.remark == usual):
            where = f" ({row.location})" if row.location and row.is_trouble else ""
            yield f"  {': '.join(filter(None, remark(row)))}{where}", DIM
    if usual:
        yield f"? is unknown. Where no other reason is given, {usual}.", YELLOW


def _mark(cell: Cell, column: Sequence[MapNode]) -> str:
    if not cell.fitting:
        return "-"
    if cell.fitting == len(column) and cell.sure in (0, cell.fitting):
        return "yes" if cell.sure else "?"
    return f"{cell.fitting}/{len(column)}" + "?" * (cell.sure < cell.fitting)
