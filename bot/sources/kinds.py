"""Finds the sources of every kind."""

from collections.abc import Collection
from importlib import import_module

from bot.model.source_kinds import KINDS
from bot.render.context import Context
from bot.sources.base import Source
from bot.sources.neighbours import with_neighbours

# Objects are found by the deployment graph, since they deploy each other.
_READERS = [import_module(f"bot.sources.{kind.reader}") for kind in KINDS if not kind.group]


def discover(context: Context, changed: Collection[str] = (), everywhere: bool = False) -> list[Source]:
    """The sources of one side. Nothing is rendered until a source is asked to.

    A job file can have any name. Opening every file would slow each review, so only the `changed` ones are, unless
    `everywhere` is set.
    """
    found = [source for reader in _READERS for source in reader.discover(context, changed, everywhere)]
    return with_neighbours(context, found)
