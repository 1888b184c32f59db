"""The workloads as they are judged against clusters: without what a ci/ file, written for a test cluster, sets."""

import re
from dataclasses import replace
from functools import cached_property

from bot.experiments.runner import VariantRunner
from bot.gotemplate.fields import placement_value
from bot.model.rendering import FileRole, Templating
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.resources import Resources
from bot.placement.pod.workloads import Workload
from bot.support import values


def without_test_settings(runner: VariantRunner, workloads: tuple[Workload, ...]) -> tuple[Workload, ...]:
    templating = runner.templating if workloads else None
    if templating is None or not any(layer.role is FileRole.TEST for layer in templating.layers):
        return workloads
    return tuple(map(_TestSettings(templating).removed_from, workloads))


class _TestSettings:
    def __init__(self, templating: Templating) -> None:
        self._templates, self._layers = templating.templates, templating.layers
        self._tests: set[str] = set()  # the words that ci/ files give
        in_force: dict[values.Path, bool] = {}
        for layer in (each for each in self._layers if each.role is not FileRole.DEFAULTS):
            for path, value in values.walk(dict(layer.data)):
                in_force[path] = layer.role is FileRole.TEST and bool(value)
                if layer.role is FileRole.TEST:
                    words = [path[-1], value] if placement_value(path[:-1]) else [value]
                    self._tests.update(each for each in words if isinstance(each, str))
        self._keys = " ".join(str(path[-1]) for path, is_set in in_force.items() if is_set)

    @cached_property
    def _own(self) -> set[str]:
        """The words in the placement values of the chart and of other files."""
        layers = (each for each in self._layers if each.role is not FileRole.TEST)
        entries = (each for layer in layers for each in values.walk(dict(layer.data)))
        words = (word for path, value in entries if placement_value(path[:-1]) for word in (path[-1], value))
        return {each for each in words if isinstance(each, str)}

    def removed_from(self, workload: Workload) -> Workload:
        placement = workload.placement
        by_affinity = self._sets("affinity")
        terms = tuple(tuple(each for each in term if not self._gave(each)) for term in placement.required or ())
        placement = placement._replace(
            node_selector=tuple(each for each in placement.node_selector if not self._gave(each)),
            node_name="" if placement.node_name in self._tests else placement.node_name,
            required=placement.required if terms == placement.required else terms if terms and all(terms) else None,
            runtime_class="" if placement.runtime_class in self._tests else placement.runtime_class,
            pod_affinity=() if by_affinity else placement.pod_affinity,
            pod_anti_affinity=() if by_affinity else placement.pod_anti_affinity,
            spread=() if self._sets("spread") else placement.spread,
        )
        if self._sets("replica|instances|parallelism"):
            workload = replace(workload, replicas=min(workload.replicas, 1), must_surge=False)
        if self._sets("resources|requests|limits"):
            workload = replace(workload, resources=Resources())
        if self._sets("storage|claim|persistence|volume|accessMode"):
            workload = replace(workload, claims=(), claim_templates=())
        if workload.priority_class in self._tests:
            workload = replace(workload, priority_class="")
        host_ports = () if self._sets("hostPort|hostNetwork") else workload.host_ports
        return replace(workload, placement=placement, host_ports=host_ports)

    def _sets(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._keys, re.IGNORECASE))

    def _gave(self, requirement: Requirement) -> bool:
        words = {requirement.key, *requirement.values}
        if self._tests.isdisjoint(words - {""}):
            return False
        return not (words <= self._own or any(all(word in each.text for word in words) for each in self._templates))
