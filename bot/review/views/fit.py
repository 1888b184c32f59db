"""Plain manifests, or files that are already rendered, against one cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import yaml

from bot.config import Config
from bot.experiments.observe import observe
from bot.git import Changed, Tree
from bot.model.facts import AnyFacts
from bot.model.rendering import FileRole, Patch, Rendering, Variant
from bot.model.review import Finding, Location, Review, Status, Values
from bot.model.scheduler import Placed
from bot.placement.pod.workloads import Raw, Workload
from bot.placement.read.extraction import distinct, objects_in, workloads_of
from bot.render.manifests.documents import joined
from bot.review.judge.findings import finding_of, is_reported
from bot.review.judge.gaps import unknowns_of
from bot.review.judge.ids import fingerprint, with_final_ids
from bot.review.judge.node_counts import node_counts
from bot.review.judge.rules import check_clusters, check_variants
from bot.review.state.binding import bind
from bot.rules.base import Clue
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseCluster, BaseWorkload
from bot.sources.base import Source
from bot.support import jsonio, yamlio
from bot.support.errors import FileError
from bot.support.memo import Memo
from bot.support.words import code


class Rendered(Protocol):
    """What `fit` was given: a job file that Nomad has read, or all the manifests."""

    @property
    def rendering(self) -> Rendering[Any]: ...

    def line_of(self, workload: Any, field: str, text: str, near: str = "") -> Location | None: ...


class Fit(NamedTuple):
    workload: BaseWorkload
    placed: Placed


def fit(given: Mapping[str, Rendered], cluster: BaseCluster) -> tuple[Review, list[Fit]]:
    """The findings and verdicts on that cluster. Each entry of `given` is a source of its own, by name."""
    scheduler, no_files = SCHEDULERS[cluster.scheduler], Tree("", {}, lambda ids: [])
    findings, skipped, fits = list[Finding](), [], list[Fit]()
    for name, rendered in given.items():
        observation = observe(_Given(name, rendered, cluster), no_files, name, (), (), {}, Memo())
        (facts,) = bind(observation.variants, [cluster], Changed())
        findings += _findings(facts, rendered)
        skipped += [*facts.skipped, *unknowns_of(facts)]
        fits += (Fit(each, scheduler.place(each, facts.clusters[0], True)) for each in facts.effective_workloads)
    review = Review(
        None,
        "",
        tuple(with_final_ids(findings, Config(), is_audit=True)),
        skipped=tuple(dict.fromkeys(skipped)),
        notices=tuple(f"{code(cluster.name)}: {note}" for note in cluster.notes),
        not_in_inventory={cluster.name: scheduler.not_in_inventory(cluster)},
    )
    return review, fits


def _findings(facts: AnyFacts, rendered: Rendered) -> Iterator[Finding]:
    policy = Config()
    for merged in (*check_variants([facts], policy).values(), *check_clusters(facts.clusters, policy).values()):
        workload, where = merged.lead.fault.workload, merged.lead.fault.where
        if workload and not isinstance(where, Location):
            where = rendered.line_of(workload, *where or Clue("", ""))
        if isinstance(where, Location) and is_reported(merged, where.path, policy):
            fits = node_counts(workload, facts, (), ()) if workload and merged.clusters else ()
            own = fingerprint(merged.key.workload, where.path, merged.key)
            yield finding_of(merged, Status.NEW, where.path, own, policy, where, fits)


class _Given(Source):
    def __init__(self, name: str, rendered: Rendered, cluster: BaseCluster) -> None:
        self.name = self.identity = name
        self._rendered, self._cluster = rendered, cluster

    def is_affected(self, changed: Changed) -> bool:
        return True

    def variants(self) -> Sequence[Variant]:
        name, scheduler = self._cluster.name, self._cluster.scheduler
        return [Variant("its variables", bound=True, cluster=name, expected=True, scheduler=scheduler)]

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering[Any]:
        return self._rendered.rendering

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        return {}

    def anchor(self, variant: Variant) -> Location:
        return Location(self.name, 1)


class Manifests:
    """The objects of some files, given as the text of each by its name. Raises FileError."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        objects = [each for path, text in texts.items() for each in _objects(text, path)]
        if not objects:
            raise FileError(", ".join(texts), None, "no Kubernetes object; the command that wrote it may have failed")
        found = [(workload, path, node) for raw, path, node in objects for workload in workloads_of(raw)]
        workloads = distinct(workload for workload, _, _ in found)
        self._by_key = {workload.key: each[1:] for workload, each in zip(workloads, found, strict=True)}
        self._by_name = {(each.kind, each.name): (path, node) for each, path, node in found}
        text = joined((each, path) for path, each in texts.items())
        self.rendering = Rendering(workloads, tuple((raw, "") for raw, _, _ in objects), text)

    def line_of(self, workload: Workload, field: str, text: str, near: str = "") -> Location:
        """The line of the text under a field of that name, else anywhere in the object, else the object's first."""
        file, node = self._by_key.get(workload.key) or self._by_name[workload.kind, workload.name]
        matches = [
            (field not in path, path[: len(workload.path)] != workload.path, yamlio.line_of(start))
            for path, start, value in yamlio.walk(node)
            if text and text in (path[-1], value.value)
        ]
        return Location(file, min(matches)[-1] if matches else yamlio.line_of(node))


def _objects(text: str, path: str) -> Iterator[tuple[Raw, str, yaml.Node]]:
    for node in jsonio.compose_all(text, path):
        items = (yamlio.find(node, ("items",)) or (node, node))[1]
        in_list = iter(items.value if isinstance(items, yaml.SequenceNode) else ())
        yield from ((raw, path, next(in_list, node)) for raw in objects_in(yamlio.construct(node)))
