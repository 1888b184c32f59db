"""Render one source at base and at head, run its experiments, and run the rules on what they show."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.config import Config
from bot.experiments.observe import Observation, observe
from bot.experiments.runner import VariantRunner
from bot.model.facts import AnyFacts, Experiment, Images
from bot.review.judge.rules import Faults, active_rules, check_variants
from bot.review.select.pairing import Pair
from bot.review.select.sides import Side, Sides
from bot.review.state.binding import bind
from bot.review.state.images import images_of
from bot.sources.base import Source
from bot.support import parallel
from bot.support.memo import Memo


class Examined(NamedTuple):
    """One source on one side: the facts of each variant, their faults, and the runners that can render more."""

    variants: list[AnyFacts]
    faults: Faults
    observation: Observation

    def runner(self, facts: AnyFacts) -> VariantRunner:
        return self.observation.runners[facts.key]


class Comparison(NamedTuple):
    """One source on both sides. A side that lacks the source has no variants."""

    pair: Pair
    sides: Sides
    policy: Config
    base: Examined
    head: Examined


def examine_pair(pair: Pair, sides: Sides, policy: Config) -> Comparison:
    before, after = observe_pair(pair, sides, policy)
    asks = any(each.name == "wrong-platform" for each in active_rules(policy))
    images = images_of(before.variants, after.variants, sides) if asks else Images()
    base = examine(before, sides.base or sides.head, policy, images=images)
    return Comparison(pair, sides, policy, base, examine(after, sides.head, policy, base.variants, images))


def examine(
    observation: Observation, side: Side, policy: Config, base: Sequence[AnyFacts] = (), images: Images | None = None
) -> Examined:
    """Without `images`, what is known of them at `base` holds."""
    images = images or next((each.images for each in base), Images())
    variants = bind([replace(each, images=images) for each in observation.variants], side.clusters, side.changed, base)
    return Examined(variants, check_variants(variants, policy), observation)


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
