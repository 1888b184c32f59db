"""What a CustomResourceDefinition says about the placement fields of its kind. The API server drops all others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from bot.placement.pod.constraints import Placement
from bot.placement.pod.workloads import Path, Raw, Workload
from bot.placement.read.extraction import workloads_of
from bot.placement.read.operator_table import PLACEMENT_NAMES
from bot.placement.read.operators import absent_field
from bot.support.shapes import as_map, as_maps, as_text

KIND = "CustomResourceDefinition"


def schemas_in(definition: Raw) -> Iterator[tuple[tuple[str, str], Raw]]:
    """The schema of each version, with the `apiVersion` and `kind` that it is for."""
    spec = as_map(definition, "spec")
    group, kind = as_text(spec.get("group")), as_text(as_map(spec, "names").get("kind"))
    # Before v1, a definition kept unknown fields by default.
    is_pruning = definition.get("apiVersion") == "apiextensions.k8s.io/v1" and not spec.get("preserveUnknownFields")
    for version in as_maps(spec.get("versions")) if is_pruning else ():
        if schema := as_map(version, "schema", "openAPIV3Schema"):
            yield (f"{group}/{as_text(version.get('name'))}", kind), schema


def workloads_by_schema(raw: Raw, template: str, schemas: Sequence[Raw]) -> list[Workload]:
    """The workloads of a custom resource, if its schemas make them differ from what the table or its shape gives."""
    plain = list(workloads_of(raw, template)) if schemas else []
    if not plain:
        return []
    told = {each.absent: each for each in plain[0].problems if each.absent}
    dropped = list(dropped_fields(raw, schemas))
    absent = {path: each for path, each in told.items() if not has_field(schemas, path)}
    if absent.keys() == told.keys() >= set(dropped):
        return []
    declared = [each for schema in schemas for each in declared_fields(schema)]
    kept = raw
    for path in dropped:
        kept = _without(kept, path)
        absent.setdefault(path, absent_field(raw, path, [each for each in declared if each[-1] == path[-1]]))
    first, *rest = list(workloads_of(kept, template)) or [replace(plain[0], placement=Placement(), problems=())]
    return [replace(first, problems=(*(each for each in first.problems if not each.absent), *absent.values())), *rest]


def has_field(schemas: Sequence[Raw], path: Path) -> bool | None:
    """Whether one of the schemas has the field. None if none lists it and one takes anything there."""
    answers = {_has_field(each, path) for each in schemas}
    return True if True in answers else False if answers == {False} else None


def _has_field(schema: Raw, path: Path) -> bool | None:
    for step in path:
        inner = schema.get("items") if isinstance(step, int) else as_map(schema, "properties").get(step)
        inner = schema.get("additionalProperties") if inner is None else inner
        if not isinstance(inner, dict):
            is_closed = schema.get("type") == "object" and not schema.get("x-kubernetes-preserve-unknown-fields")
            return False if is_closed and not inner else None
        schema = inner
    return True


def declared_fields(schema: Raw, path: Path = ()) -> Iterator[Path]:
    """The outermost placement fields of a schema. Index 0 stands for any item of a list, and `*` for any key."""
    for name, inner in as_map(schema, "properties").items():
        if name in PLACEMENT_NAMES:
            yield (*path, name)
        elif name != "status" or path:
            yield from declared_fields(as_map(inner), (*path, name))
    for step, key in ((0, "items"), ("*", "additionalProperties")):
        if as_map(schema, key):
            yield from declared_fields(as_map(schema, key), (*path, step))


def dropped_fields(value: Any, schemas: Sequence[Raw], path: Path = ()) -> Iterator[Path]:
    """The placement fields that an object sets and that none of the schemas has."""
    if isinstance(value, list):
        for at, item in enumerate(value):
            yield from dropped_fields(item, schemas, (*path, at))
    elif isinstance(value, dict) and value.get("enabled") is not False:
        for name, item in value.items():
            if name in PLACEMENT_NAMES and item and has_field(schemas, (*path, name)) is False:
                yield (*path, name)
            elif name != "metadata":
                yield from dropped_fields(item, schemas, (*path, name))


def _without(value: Any, path: Path) -> Any:
    """A copy that lacks the field at this path."""
    step, rest = path[0], path[1:]
    if isinstance(value, list):
        return [_without(item, rest) if at == step else item for at, item in enumerate(value)]
    return {**value, step: _without(value[step], rest)} if rest else {k: v for k, v in value.items() if k != step}
