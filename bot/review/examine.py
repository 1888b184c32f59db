"""Observe one source at base and at head, and run the rules on both."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bot.config import Config
from bot.experiments.observe import Observation, observe
from bot.experiments.runner import VariantRunner
from bot.model.facts import Experiment, Facts
from bot.review.binding import bind
from bot.review.definitions import with_definitions
from bot.review.pairing import Pair
from bot.review.run_rules import Faults, active_rules, check_variants
from bot.review.sides import Side, Sides
from bot.sources.base import Source
from bot.support import parallel
from bot.support.memo import Memo


class Examined(NamedTuple):
    """One source on one side: the facts of each variant, their faults, and the runners that can render more."""

    variants: list[Facts]
    faults: Faults
    observation: Observation

    def runner(self, facts: Facts) -> VariantRunner:
        return self.observation.runners[facts.key]


class Comparison(NamedTuple):
    """One source on both sides. A side that lacks the source has no variants."""

    pair: Pair
    sides: Sides
    policy: Config
    base: Examined
    head: Examined


def examine_pair(pair: Pair, sides: Sides, policy: Config) -> Comparison:
    """Both sides are observed at the same time, and share the renders of their experiments where they can."""
    experiments = {rule.needs for rule in active_rules(policy) if rule.needs}
    jobs = [(pair.after, sides.head), (pair.before, sides.base)][: 1 if pair.is_same else 2]
    twins = Memo()
    observed = parallel.each(lambda job: observe_on(*job, pair.source.name, policy, experiments, twins), jobs)
    base = examine(observed[-1] if sides.base else Observation(), sides.base or sides.head, policy)
    return Comparison(pair, sides, policy, base, examine(observed[0], sides.head, policy, base.variants))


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


def examine(observation: Observation, side: Side, policy: Config, base: Sequence[Facts] = ()) -> Examined:
    tree, runners = side.context.tree, observation.runners
    variants = bind(
        [with_definitions(each, runners[each.key].baseline, tree) for each in observation.variants], side, base
    )
    return Examined(variants, check_variants(variants, policy), observation)
