"""Render a scratch copy with a patch, and check that the patch does only what it is for."""

from collections.abc import Collection
from typing import NamedTuple

from bot.experiments.effective import without_test_settings
from bot.experiments.runner import VariantRunner
from bot.git import Changed
from bot.gotemplate.symbols import ANY, paths
from bot.model.facts import Experiment, Facts
from bot.model.rendering import Patch
from bot.model.review import Severity, Status, Values
from bot.placement.match.verdict import Verdict, match_nodes
from bot.placement.pod.workloads import Workload
from bot.render.manifests.differences import differing_fields
from bot.review.judge.compare import compare
from bot.review.judge.examine import Comparison, Examined, examine, needed_experiments, observe_on
from bot.review.judge.rules import MergedFault
from bot.review.select.pairing import find
from bot.sources.contents import contents_of
from bot.sources.kinds import discover
from bot.support import values
from bot.support.memo import Memo


class Override(NamedTuple):
    """Values that should free one workload of one variant on one cluster."""

    facts: Facts
    workload: Workload
    cluster: str
    file: str
    values: Values


class Proof(NamedTuple):
    """An override that was rendered, and the nodes that the workload then has."""

    override: Override
    verdict: Verdict
    is_off: bool  # the cluster's values leave the workload off, so the stranded variant's were rendered
    switches: tuple[str, ...] = ()  # the values by which that variant turns the workload on


class Verified(NamedTuple):
    """A patch that was rendered, and the result."""

    faults: tuple[MergedFault, ...]  # the faults that the patch is for
    patch: Patch
    patched: Examined
    proofs: tuple[Proof, ...]  # of its overrides
    keeps_output: bool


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
    """True if every document stays the same, in this source and in other charts that read a patched file.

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


def prove(override: Override, before: Examined, after: Examined) -> Proof | None:
    """The proof that the override gives the workload a node and starts no workload. None if either is untrue."""
    stranded, key = override.facts.variant, override.workload.key
    of_cluster = (each for each in after.variants if each.variant.cluster == override.cluster and each.clusters)
    own = next((each for each in of_cluster if each.variant.name == stranded.name or not stranded.bound), None)
    if own is None or own.failure:
        return None
    runner = after.runner(own)
    without_file = runner.of_variant(own.variant._replace(files=own.variant.files[:-1]))
    running = (before.runner(override.facts) if stranded.bound else without_file).baseline.workloads
    if not {each.key for each in own.workloads} <= {each.key for each in running}:
        return None
    workload, switches = own.effective_by_key.get(key), tuple[str, ...]()
    if is_off := workload is None and not stranded.bound:
        switched_on = runner.of_variant(stranded._replace(files=(*stranded.files, override.file)))
        rendered = without_test_settings(
            switched_on, contents_of(runner.source, switched_on.baseline, runner.tree).installed
        )
        workload = next((each for each in rendered if each.key == key), None)
        switches = _switches(runner, switched_on, override.workload)
    verdict = match_nodes(workload, own.clusters[0]) if workload else None
    return Proof(override, verdict, is_off, switches) if verdict and verdict.feasible else None


def _switches(off: VariantRunner, on: VariantRunner, workload: Workload) -> tuple[str, ...]:
    """The values that the conditions around the workload test, and in which the two variants differ."""
    spans = (span for span in on.analysis.spans_of(workload.template) if f"kind: {workload.kind}" in span.text)
    tested = dict.fromkeys(path for span in spans for guard in span.place.guards for path in paths(guard.condition))
    flipped = (
        path for path in tested if ANY not in path and values.get(on.values, path) != values.get(off.values, path)
    )
    return tuple(map(values.dotted, flipped))
