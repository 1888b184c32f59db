"""Render one source and run its experiments, at base and at head. That needs no rule and no cluster."""

from collections.abc import Collection

from bot.config import Config
from bot.experiments.observe import Observation, observe
from bot.model.facts import Experiment
from bot.review.pairing import Pair
from bot.review.run_rules import active_rules
from bot.review.sides import Side, Sides
from bot.sources.base import Source
from bot.support import parallel
from bot.support.memo import Memo


def observe_pair(pair: Pair, sides: Sides, policy: Config) -> tuple[Observation, Observation]:
    """Base's observation and head's. They are made side by side, and share the renders of experiments if they can."""
    experiments, twins = needed_experiments(policy), Memo()
    jobs = [(pair.after, sides.head), (pair.before, sides.base)][: 1 if pair.is_same else 2]
    observed = parallel.each(lambda job: observe_on(*job, pair.source.name, policy, experiments, twins), jobs)
    return observed[-1] if sides.base else Observation(), observed[0]


def needed_experiments(policy: Config) -> set[Experiment]:
    """Those whose evidence an active rule reads."""
    return {rule.needs for rule in active_rules(policy) if rule.needs}


def observe_on(
    source: Source | None,
    side: Side | None,
    name: str,
    policy: Config,
    experiments: Collection[Experiment],
    twins: Memo | None = None,
) -> Observation:
    """The observation of a source on that side, which is empty where the side or the source does not exist."""
    if source is None or side is None:
        return Observation()
    return observe(source, side.context.tree, name, policy.portable_labels, experiments, side.values, twins or Memo())
