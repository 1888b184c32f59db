"""What could not be checked of one source."""

from collections.abc import Iterator

from bot.config import NAME
from bot.git import Changed
from bot.model.review import Skip
from bot.review.examine import Examined
from bot.schedulers import scheduler_named
from bot.support import limits
from bot.support.words import code, listed


def gaps_of(head: Examined, changed: Changed) -> Iterator[Skip]:
    """Each missing dependency, failed variant, variant without a cluster and field that cannot be known."""
    variants = [facts for facts in head.variants if not facts.switch]
    reported = {facts.key for each in head.faults.values() if each.rule.on_failures for facts in each.variants}
    some_render = any(not facts.failure for facts in variants)
    for number, facts in enumerate(variants, 1):
        source, variant, before = facts.source, facts.variant, facts.same_variant_before
        yield from facts.skipped
        if facts.failure and facts.key not in reported:
            should_render = (before is not None and not before.failure) or variant.bound
            reason = f"it does not render with {code(variant.name)}: {code(facts.failure.message, 400)}"
            if not (some_render or should_render):
                reason += f". If it needs values, give it `base_values` in `{NAME}`"
            # Many ci/ files are meant to be rejected. One that the change leaves alone is no gap in its review.
            is_gap = should_render or not some_render or number > limits.VARIANTS
            yield Skip(source, reason, is_gap or any(each in changed for each in variant.files))
        if facts.filled and facts.key not in reported:
            demanded = listed(map(code, facts.filled), 4)
            reason = f"it demands {demanded}, so it was rendered with made-up values. `base_values` can give real ones"
            yield Skip(source, reason, unchecked=False)
        if variant.bound and facts.listed and facts.workloads and not facts.clusters:
            if variant.cluster is None:
                yield Skip(source, "it is bound to no cluster; mark one as `home`, or give one `paths` that hold it")
            elif before and before.clusters:
                yield Skip(source, f"it is now bound to {code(variant.cluster)}, which has no inventory")
        for workload in facts.workloads:
            earlier = before.effective_by_key.get(workload.key) if before else None
            yield from (Skip(source, *each) for each in scheduler_named(variant.scheduler).unchecked(workload, earlier))
