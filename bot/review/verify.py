"""Apply a proposed patch to a scratch copy and render it. Only a patch that keeps its promise is offered."""

from functools import partial

from bot.experiments.runner import VariantRunner
from bot.git import Changed
from bot.model.facts import Patch
from bot.model.review import Fix, Severity, Status
from bot.render.manifests.differences import differing_fields
from bot.review.compare import compare
from bot.review.examine import Comparison, Examined, examine, observe_on
from bot.review.pairing import find
from bot.review.patches import as_fix
from bot.review.run_rules import FaultKey, MergedFault, active_rules
from bot.sources.kinds import discover
from bot.support.memo import Memo


class Verifier:
    """Verifies the patches of one source. A patch that several findings propose is rendered once."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._tried = comparison, Memo()

    def verified(self, merged: MergedFault) -> Fix:
        """The first of the fault's patches that resolves it and breaks nothing, or an empty Fix."""
        action = merged.rule.keeps_output
        for patch in merged.lead.fault.patches:
            resolved = self._tried.get(frozenset(patch.items()), partial(self._resolved_by, patch, bool(action)))
            if resolved is None:
                continue
            if merged.key in resolved:
                shown = "the manifests stay the same" if action else "the finding is gone"
                summary = f"{action} Rendered with this patch, {shown}.".strip()
                return as_fix(self._comparison.sides.head.context.tree, patch)._replace(summary=summary)
            break
        return Fix()

    def _resolved_by(self, patch: Patch, keeps_output: bool) -> set[FaultKey] | None:
        """The faults that the patch removes; none if it breaks anything. None if it changes what it must keep."""
        pair, sides, policy, base, head = self._comparison
        side, experiments = sides.head.patched(patch), {rule.needs for rule in active_rules(policy) if rule.needs}
        observation = observe_on(find(side.context, pair.lineage), side, pair.source.name, policy, experiments)
        patched = examine(observation, side, policy, base.variants)
        compared = compare(head.faults, patched.faults)
        if any(status is Status.NEW and each.severity > Severity.NOTE for each, status in compared):
            return set()
        if not self._still_renders(patched):
            return set()
        if keeps_output and not self._keeps_output(patch, patched):
            return None
        return head.faults.keys() - patched.faults.keys()

    def _still_renders(self, patched: Examined) -> bool:
        working = {facts.key for facts in patched.variants if not facts.failure}
        return all(facts.failure or facts.key in working for facts in self._comparison.head.variants)

    def _keeps_output(self, patch: Patch, patched: Examined) -> bool:
        """Whether every document stays the same: of this source, and of other charts that use a patched helper."""
        pair, sides, _, _, head = self._comparison
        for facts in head.variants:
            if not facts.failure and not self._is_same(
                pair.lineage, head.runner(facts), patched.runner(facts).baseline.text
            ):
                return False
        context, changed = sides.head.context, Changed(patch)
        others = (
            VariantRunner(source, context.tree, variant, Memo())
            for source in discover(context)
            if source.owns_defaults() and source.name != pair.source.name and source.is_affected(changed)
            for variant in source.variants()
        )
        return all(self._is_same((each.source.name,), each, each.render(patch=patch).text) for each in others)

    def _is_same(self, lineage: tuple[str, ...], runner: VariantRunner, patched: str) -> bool:
        """A field may differ only if it also differs between two renders without the patch, as a generated key does."""
        fields = differing_fields(runner.baseline.text, patched)
        if not fields:
            return True
        source = find(self._comparison.sides.head.context.uncached(), lineage)
        return source is not None and fields <= differing_fields(runner.baseline.text, runner.on(source).baseline.text)
