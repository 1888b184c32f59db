"""Run the rules on what was observed of one source, at base and at head."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.config import Config
from bot.experiments.observe import Observation
from bot.experiments.runner import VariantRunner
from bot.model.facts import AnyFacts
from bot.review.binding import bind
from bot.review.observing import observe_pair
from bot.review.pairing import Pair
from bot.review.run_rules import Faults, check_variants
from bot.review.sides import Side, Sides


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
    base = examine(before, sides.base or sides.head, policy)
    return Comparison(pair, sides, policy, base, examine(after, sides.head, policy, base.variants))


def examine(observation: Observation, side: Side, policy: Config, base: Sequence[AnyFacts] = ()) -> Examined:
    variants = bind(observation.variants, side.clusters, side.changed, base)
    return Examined(variants, check_variants(variants, policy), observation)
