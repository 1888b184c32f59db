"""Plain manifests, or files that are already rendered, against one cluster."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import yaml

from bot.config import Config
from bot.model.facts import Facts
from bot.model.rendering import Rendering, Variant
from bot.model.review import Finding, Location, Review, Skip, Status
from bot.model.scheduler import Verdict
from bot.placement.deployment import deployed_state, laid_over
from bot.placement.entries import entries_of
from bot.placement.extraction import distinct, objects_in, workloads_of
from bot.placement.nodes import Cluster
from bot.placement.runtime import with_runtime_classes
from bot.placement.workloads import Workload
from bot.review.definitions import held_to_schemas, schemas_among
from bot.review.findings import finding_of, is_reported
from bot.review.ids import fingerprint, with_final_ids
from bot.review.node_counts import node_counts
from bot.review.run_rules import check_clusters, check_variants
from bot.rules.base import Clue
from bot.schedulers import scheduler_named
from bot.support import jsonio, yamlio
from bot.support.errors import FileError
from bot.support.words import code


class Fit(NamedTuple):
    verdict: Verdict
    schedulable: int  # the replicas that get a node


class Rendered(Protocol):
    """A file that its scheduler's own program has read."""

    @property
    def rendering(self) -> Rendering: ...

    def line_of(self, workload: Workload, field: str, text: str, near: str = "") -> Location | None: ...


class _Object(NamedTuple):
    raw: Mapping[str, Any]
    path: str
    node: yaml.Node


def fit(manifests: Mapping[str, str], cluster: Cluster) -> tuple[Review, list[Fit]]:
    """The findings and verdicts for manifests, given as the text of each file by its name, on that cluster."""
    objects = [each for path, text in manifests.items() for each in _objects(text, path)]
    if not objects:
        raise FileError(", ".join(manifests), None, "no Kubernetes object; the command that wrote it may have failed")
    found = [(workload, each) for each in objects for workload in workloads_of(each.raw)]
    workloads = distinct(workload for workload, _ in found)
    written = {workload.key: each for workload, (_, each) in zip(workloads, found, strict=True)}
    effective = with_runtime_classes(workloads, (each.raw for each in objects))
    own = deployed_state(entries_of(each.raw for each in objects), effective)
    together = cluster.with_state(laid_over(cluster.state, own))
    variant = Variant("manifests", bound=True, cluster=cluster.name)
    facts = Facts(variant, workloads, effective, (together,), (together,), own=own)
    facts = held_to_schemas(facts, [(each.raw, "") for each in objects], partial(schemas_among, manifests.values()))
    objects_by_name = {(each.kind, each.namespace, each.name): written[each.key] for each in workloads}
    written = {each.key: objects_by_name[each.kind, each.namespace, each.name] for each in facts.workloads}
    review = Review(
        None,
        "",
        tuple(
            with_final_ids(
                list(_findings(facts, lambda workload, where: _locate(workload, where, written[workload.key]))),
                Config(),
                True,
            )
        ),
        notices=tuple(f"{code(cluster.name)}: {note}" for note in cluster.notes),
        sources=tuple(manifests),
    )
    alone = cluster.with_state(replace(together.state, deployed=()))
    return review, [Fit(*scheduler_named(alone.scheduler).place(each, alone)) for each in facts.effective_workloads]


def fit_rendered(files: Mapping[str, Rendered], cluster: Cluster) -> tuple[Review, list[Fit]]:
    """`fit` for files that are each a source of their own, by name."""
    scheduler, findings, skipped = scheduler_named(cluster.scheduler), list[Finding](), list[Skip]()
    variant = Variant("its variables", bound=True, cluster=cluster.name, expected=True, scheduler=cluster.scheduler)
    for path, file in files.items():
        workloads, failure = file.rendering.workloads, file.rendering.failure
        facts = Facts(variant, workloads, workloads, (cluster,), (cluster,), source=path, failure=failure)
        findings += _findings(facts, partial(_ask, file))
        skipped += file.rendering.skipped
        skipped += (Skip(path, *gap) for each in workloads for gap in scheduler.unchecked(each, None))
    notices = tuple(f"{code(cluster.name)}: {note}" for note in cluster.notes)
    review = Review(
        None,
        "",
        tuple(with_final_ids(findings, Config(), True)),
        skipped=tuple(skipped),
        notices=notices,
        sources=tuple(files),
    )
    return review, [Fit(*scheduler.place(each, cluster)) for one in files.values() for each in one.rendering.workloads]


def _ask(file: Rendered, workload: Workload, clue: Clue | Location | None) -> Location | None:
    return file.line_of(workload, clue.field, clue.text, clue.near) if isinstance(clue, Clue) else clue


def _objects(text: str, path: str) -> Iterator[_Object]:
    for node in jsonio.compose_all(text, path):
        items = (yamlio.find(node, ("items",)) or (node, node))[1]
        in_list = iter(items.value if isinstance(items, yaml.SequenceNode) else ())
        yield from (_Object(raw, path, next(in_list, node)) for raw in objects_in(yamlio.construct(node)))


def _findings(facts: Facts, locate: Callable[[Workload, Clue | Location | None], Location | None]) -> Iterator[Finding]:
    policy = Config()
    for merged in (*check_variants([facts], policy).values(), *check_clusters(facts.clusters, policy).values()):
        workload, where, identity = merged.lead.fault.workload, merged.lead.fault.where, merged.key.workload
        location = locate(workload, where) if workload else where
        if isinstance(location, Location) and is_reported(merged, location.path, policy):
            fits = node_counts(workload, facts, (), ()) if workload and merged.clusters else ()
            yield finding_of(
                merged,
                Status.NEW,
                location.path,
                fingerprint(identity, location.path, merged.key),
                policy,
                location,
                fits,
            )


def _locate(workload: Workload, clue: Clue | Location | None, within: _Object) -> Location:
    """The line of the clue's text under a field of that name, else anywhere in the object, else the object's first."""
    matches = [
        (clue.field not in path, path[: len(workload.path)] != workload.path, yamlio.line_of(start))
        for path, start, value in yamlio.walk(within.node)
        if isinstance(clue, Clue) and clue.text in (path[-1], value.value)
    ]
    return Location(within.path, min(matches)[-1] if matches else yamlio.line_of(within.node))
