"""Apply a patch to a scratch copy and render it, to see what it does."""

from collections.abc import Collection

from bot.experiments.runner import VariantRunner
from bot.git import Changed
from bot.model.facts import Experiment
from bot.model.rendering import Patch
from bot.model.review import Severity, Status
from bot.render.manifests.differences import differing_fields
from bot.review.compare import compare
from bot.review.examine import Comparison, Examined, examine
from bot.review.observing import needed_experiments, observe_on
from bot.review.pairing import find
from bot.sources.kinds import discover
from bot.support.memo import Memo


def examine_patched(comparison: Comparison, patch: Patch, with_probes: bool) -> Examined | None:
    """The source at head with the patch. None if that breaks a variant or brings a new warning or error."""
    pair, sides, policy, base, head = comparison
    side, experiments = sides.head.patched(patch), needed_experiments(policy)
    if not with_probes:
        experiments.discard(Experiment.VALUES)
    observation = observe_on(find(discover(side.context), pair.lineage), side, pair.source.name, policy, experiments)
    patched = examine(observation, side, policy, base.variants)
    working = {facts.key for facts in patched.variants if not facts.failure}
    is_worse = any(
        status is Status.NEW and each.severity > Severity.NOTE and not each.lead.fault.silent
        for each, status in compare(head.faults, patched.faults)
    )
    return (
        None if is_worse or any(not facts.failure and facts.key not in working for facts in head.variants) else patched
    )


def keeps_output(comparison: Comparison, patch: Patch, patched: Examined, freed: Collection[str] = ()) -> bool:
    """Whether every document stays the same: of this source, and of the other charts that use a patched helper.

    The variants named in `freed` are meant to change.
    """
    pair, sides, _, _, head = comparison
    context = sides.head.context
    changed = Changed(patch).through(context.tree.link_references())

    def is_same(lineage: tuple[str, ...], runner: VariantRunner, text: str) -> bool:
        """A field may differ only if it differs between two renders without the patch too, as a generated key does."""
        if not (fields := differing_fields(runner.output, text)):
            return True
        source = find(discover(context.uncached()), lineage)
        return source is not None and fields <= differing_fields(runner.output, runner.on(source).output)

    own = (facts for facts in head.variants if not facts.failure and facts.variant.name not in freed)
    others = (
        VariantRunner(source, context.tree, variant, Memo())
        for source in discover(context)
        if source.owns_defaults() and source.name != pair.source.name and source.is_affected(changed)
        for variant in source.variants()
    )
    return all(is_same(pair.lineage, head.runner(each), patched.runner(each).output) for each in own) and all(
        is_same((each.source.name,), each, each.render(patch=patch).text) for each in others
    )
