"""Write an override into a cluster's own values file, for a workload that the chart's default leaves Pending."""

from collections.abc import Collection, Iterator
from typing import Any

from bot.experiments.runner import VariantRunner
from bot.git.tree import join
from bot.gotemplate.symbols import ANY, paths
from bot.model.facts import Facts
from bot.model.patches import Entry
from bot.model.rendering import FileRole, ValuePath
from bot.model.review import Values
from bot.placement.matching import match_nodes
from bot.placement.workloads import Workload
from bot.review.examine import Examined
from bot.rules.advice import safe_override
from bot.support import values


def cluster_overrides(examined: Examined, workloads: Collection[str]) -> dict[str, list[Entry]]:
    """For each cluster on which one of those workloads lacks a label, the entries that free it there."""
    found: dict[str, list[Entry]] = {}
    for facts in (each for each in examined.variants if each.evidence.origins):
        for workload in (each for each in facts.effective_workloads if each.key in workloads):
            verdicts = {cluster.name: match_nodes(workload, cluster) for cluster in facts.listed}
            # A label that no listed cluster has is a slip, which an override would only hide.
            for cluster in facts.clusters if any(each.feasible for each in verdicts.values()) else ():
                runner, verdict = examined.runner(facts), verdicts[cluster.name]
                file = None if verdict.feasible else values_file(examined, facts, cluster.name)
                for (key, requirement), origin in facts.evidence.origins.items() if file else ():
                    override = safe_override(facts, workload, origin)
                    if file and key == workload.key and override and verdict.lacks_label(requirement):
                        switches = () if facts.variant.bound else _switches(runner, workload, file)
                        freeing = (Entry(file, path, value) for path, value in _leaves(override))
                        found.setdefault(cluster.name, []).extend([*switches, *freeing])
    return found


def values_file(examined: Examined, facts: Facts, cluster: str) -> str | None:
    """The file that holds the values of that cluster alone, which may not exist yet. None if there is no such file."""
    source, variant = examined.runner(facts).source, facts.variant
    if not source.owns_defaults():
        return None
    if not variant.bound:
        return None if variant.expected else join(source.anchor(variant).path, f"../values-{cluster}.yaml")
    shared = {file for each in examined.variants if each.variant.cluster != cluster for file in each.variant.files}
    return variant.files[-1] if variant.files and variant.files[-1] not in shared else None


def _switches(runner: VariantRunner, workload: Workload, file: str) -> Iterator[Entry]:
    """The values by which this variant turns the workload on. Without them the new file would hide it from reviews."""
    layers = runner.templating.layers if runner.templating else ()
    defaults = values.merge(*(layer.data for layer in layers if layer.role is FileRole.DEFAULTS))
    spans = (span for span in runner.analysis.spans_of(workload.template) if f"kind: {workload.kind}" in span.text)
    for path in dict.fromkeys(path for span in spans for guard in span.place.guards for path in paths(guard.condition)):
        if ANY not in path and (value := values.get(runner.values, path)) != values.get(defaults, path):
            comment = f"As in {runner.variant.name}: without it, {workload} is not rendered for this cluster."
            yield Entry(file, path, value, comment)


def _leaves(override: Values, above: ValuePath = ()) -> Iterator[tuple[ValuePath, Any]]:
    for key, value in override.items():
        yield from _leaves(value, (*above, key)) if value and isinstance(value, dict) else [((*above, key), value)]
