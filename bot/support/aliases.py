"""The limit on what YAML aliases expand to in one whole review. A few kilobytes can stand for millions of nodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bot.support import limits
from bot.support.errors import UserError

_spent: ContextVar[dict[int, int] | None] = ContextVar("spent", default=None)


@contextmanager
def one_budget() -> Iterator[None]:
    """Count all the YAML that is read in this block, and in the threads of `parallel`, against one limit."""
    token = _spent.set({})
    try:
        yield
    finally:
        _spent.reset(token)


def charge(text: str, nodes: int, path: str) -> None:
    """Raises UserError past the limit. A text that is read again counts once."""
    if (spent := _spent.get()) is not None:
        spent[hash(text)] = nodes
        if sum(spent.copy().values()) > limits.YAML_ALIAS_NODES:
            most = f"{limits.YAML_ALIAS_NODES:,}"
            raise UserError(f"{path}: with it, YAML aliases expand beyond the limit of {most} nodes for one review")
