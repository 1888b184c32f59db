"""Keep Helm busy while a small review still loads its code and reads the rest of the cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from bot.review.pairing import Lineage, Pair
from bot.review.scope import Scope
from bot.sources.base import Source
from bot.support import process
from bot.support.parallel import Task

if TYPE_CHECKING:
    from bot.experiments.observe import Observation

Started = Mapping[Lineage, "Task[tuple[Observation, Observation]]"]

_SMALL = 8  # pairs. Their observations are kept until the review ends


@contextmanager
def head_start(scope: Scope, pairs: Sequence[Pair]) -> Iterator[Started]:
    """Observe the touched sources in the background. Each step starts as soon as its own code is loaded."""
    early = [pair for pair in pairs if pair.touched] if len(pairs) <= _SMALL else []
    # The observation waits for these renders, and meets any error again.
    process.launch([partial(_render_first, each) for pair in early for each in (pair.after, pair.before) if each])
    from bot.review.observing import observe_pair

    tasks = process.launch([partial(observe_pair, pair, scope.sides, scope.revisions.policy) for pair in early])
    try:
        yield {pair.lineage: task for pair, task in zip(early, tasks, strict=True)}
    finally:
        for task in tasks:
            task.wait()


def _render_first(source: Source) -> None:
    for variant in source.variants()[:1]:
        source.render(variant)
