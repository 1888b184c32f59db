"""The map for a terminal: a table for each cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import TextIO

from bot.model.map import Cell, ClusterMap, Map, MapNode, Standing
from bot.report.caveats import caveat
from bot.report.maps.wording import STANDINGS, about, headline, origin, overview, share, title
from bot.report.terminal import BOLD, DIM, RED, YELLOW, Line, painted, section
from bot.report.text import printable
from bot.support.words import listed

_COLOURS = dict.fromkeys(Standing, YELLOW) | {Standing.LOSES_ALL: RED, Standing.NO_NODE: RED, Standing.PLACED: ""}
_ROOM_FOR_TITLES = 60
_ROOM_FOR_NAMES = 60  # a longer name pushes its own row out of line, and not the whole table off the screen
_NODES_NAMED = 6


def as_table(found: Map, stream: TextIO) -> str:
    return painted(_lines(found), stream)


def _lines(found: Map) -> Iterator[Line]:
    for cluster in found.clusters:
        yield from section(f"{cluster.name}: {overview(cluster)}", _cluster(cluster))
    yield from section("Not checked", ((f"{skip.source}: {skip.reason}", "") for skip in found.skipped))
    yield from ((notice, YELLOW) for notice in found.notices)
    yield headline(found), BOLD


def _cluster(cluster: ClusterMap) -> Iterator[Line]:
    titles = list(map(title, cluster.columns))
    is_lettered = sum(len(each) + 2 for each in titles) > _ROOM_FOR_TITLES
    titles = list(ascii_uppercase[: len(titles)]) if is_lettered else titles
    if cluster.rows:
        yield from _table(cluster, titles)
        yield "", ""
    for name, column in zip(titles, cluster.columns, strict=True):
        nodes = [f"{node.name} ({text})" if (text := about(node)) else node.name for node in column]
        if nodes != [name]:
            members = listed(nodes, _NODES_NAMED)
            yield (members if name == column[0].name else f"{name}: {members}"), DIM
    if sentence := caveat([cluster]):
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
        yield line, _COLOURS[row.standing]
        if row.remark and row.remark != usual:
            yield f"  {STANDINGS[row.standing] or 'in part unknown'}: {row.remark}", DIM
    if usual:
        yield f"? is not checked. Where no other reason is given, {usual}.", YELLOW


def _mark(cell: Cell, column: Sequence[MapNode]) -> str:
    if not cell.fitting:
        return "-"
    if cell.fitting == len(column) and cell.sure in (0, cell.fitting):
        return "yes" if cell.sure else "?"
    return f"{cell.fitting}/{len(column)}" + "?" * (cell.sure < cell.fitting)
