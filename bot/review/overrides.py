"""Write an override into a cluster's own values file, for a workload that the chart's default leaves Pending."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from bot.experiments.effective import effective_workloads
from bot.experiments.own_state import in_namespace
from bot.experiments.patches.protected import is_protected
from bot.experiments.runner import VariantRunner
from bot.git.tree import join
from bot.gotemplate.symbols import ANY, paths
from bot.model.facts import Facts
from bot.model.patches import Entry
from bot.model.rendering import ValuePath
from bot.model.review import Values
from bot.placement.matching import Verdict, match_nodes
from bot.placement.workloads import Workload
from bot.review.examine import Examined
from bot.rules.advice import safe_override
from bot.support import values


class Override(NamedTuple):
    """Values that should free one workload of one variant on one cluster."""

    facts: Facts
    workload: Workload
    cluster: str
    file: str
    values: Values

    @property
    def entries(self) -> list[Entry]:
        return [Entry(self.file, path, value) for path, value in _leaves(self.values)]


class Proof(NamedTuple):
    """An override that was rendered, and the nodes that the workload then has."""

    override: Override
    verdict: Verdict
    is_off: bool  # the cluster's values leave the workload off, so the stranded variant's were rendered
    switches: tuple[str, ...] = ()  # the values by which that variant turns the workload on


def cluster_overrides(examined: Examined, workloads: Collection[str]) -> list[Override]:
    """An override for each cluster on which one of those workloads lacks a label."""
    found = []
    for facts in (each for each in examined.variants if each.evidence.origins):
        for workload in (each for each in facts.effective_workloads if each.key in workloads):
            verdicts = {cluster.name: match_nodes(workload, cluster) for cluster in facts.listed}
            # A label that no listed cluster has is a slip, which an override would only hide.
            if not any(each.feasible for each in verdicts.values()):
                continue
            for cluster in (each.name for each in facts.clusters if not verdicts[each.name].feasible):
                file = values_file(examined, facts, cluster)
                for (key, requirement), origin in facts.evidence.origins.items():
                    is_cause = key == workload.key and verdicts[cluster].lacks_label(requirement)
                    if file and is_cause and (freeing := safe_override(facts, workload, origin)):
                        found.append(Override(facts, workload, cluster, file, freeing))
    return found


def values_file(examined: Examined, facts: Facts, cluster: str) -> str | None:
    """The real path of the last editable values file that only this cluster reads. The file may not exist yet."""
    runner, variant = examined.runner(facts), facts.variant
    if not runner.source.owns_defaults() or (variant.expected and not variant.bound):
        return None
    chart = join(runner.source.anchor(variant).path, "..")
    others = (file for each in examined.variants if each.variant.cluster != cluster for file in each.variant.files)
    shared = set(map(runner.tree.resolve, (join(chart, "values.yaml"), *others)))
    own = map(
        runner.tree.resolve, reversed(variant.files) if variant.bound else [join(chart, f"values-{cluster}.yaml")]
    )
    # A JSON file would stop being JSON.
    editable = (file for file in own if file and not file.endswith(".json") and not is_protected(runner.tree, file))
    return next((file for file in editable if file not in shared), None)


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
        rendered = in_namespace(runner.source, effective_workloads(switched_on))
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


def _leaves(override: Values, above: ValuePath = ()) -> Iterator[tuple[ValuePath, Any]]:
    for key, value in override.items():
        yield from _leaves(value, (*above, key)) if value and isinstance(value, dict) else [((*above, key), value)]
