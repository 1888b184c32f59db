"""What a chart's values.schema.json demands, and what it rules out. Helm does the validating."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from bot.experiments.runner import VariantRunner
from bot.gotemplate.conditions import Settings
from bot.model.rendering import RenderFailure, ValuePath
from bot.placement.pod.constraints import FILLER
from bot.support import values
from bot.support.shapes import as_map, as_maps

Schema = Mapping[str, Any]

_DEPTH = 8
_COMPLAINT = re.compile(r"- at '([^']*)': (.*?)(?= - at '|$)")
_TYPES = {"object": dict, "array": list, "string": str}
# Text for a string with that format, or with that in its pattern. No pattern is run here: it could take for ever.
_TEXTS = {
    r"^ur[il]|http": f"https://{FILLER}.invalid",
    r"email|@": f"example@{FILLER}.invalid",
    r"^ \^/": f"/{FILLER}",
    r"Gi": "1Gi",
    r"^ipv4": "192.0.2.1",
    r"^uuid": "00000000-0000-4000-8000-000000000000",
    r"\\\.": f"{FILLER}.invalid",
}


def is_refusal(failure: RenderFailure) -> bool:
    return "specifications of the schema" in failure.message


def demanded(runner: VariantRunner, refusal: RenderFailure) -> Settings:
    """A value for each place that Helm's refusal names as missing or empty."""
    found: Settings = {}
    for pointer, complaint in _COMPLAINT.findall(refusal.message):
        steps = (each.replace("~1", "/") for each in pointer.split("/")[1:])
        place = tuple(int(step) if step.isdigit() else step for step in steps)
        names = re.findall(r"'([^']+)'", complaint) if complaint.startswith("missing propert") else []
        for scope, root in _schemas(runner):
            for path in [(*place, name) for name in names] or [place]:
                is_empty = values.get(runner.values, (*scope, *path)) in (None, "", [], {}, 0)
                if path and is_empty and (schema := _at(root, path)) is not None:
                    found.setdefault((*scope, *path), _sample(root, schema))
    return found


def objection(runner: VariantRunner, path: ValuePath, value: Any) -> str:
    """Why the schema takes no value of that kind at the path, whatever it holds. Empty if it may take one."""
    for scope, root in _schemas(runner):
        inner = path[len(scope) :]
        parent = _at(root, inner[:-1]) if path[: len(scope)] == scope and inner else None
        if parent is None:
            continue
        if (schema := _at(root, inner)) is None:
            if _is_closed(parent):
                return "it has no such property"
        elif found := _objection(root, schema, value):
            return found
    return ""


def _objection(root: Schema, schema: Schema, value: Any) -> str:
    if (allowed := _types(schema)) and not any(type(value) is _TYPES.get(each) for each in allowed):
        return f"it wants the type {' or '.join(allowed)}"
    is_shut = _is_closed(schema) and not schema.get("properties")
    if schema.get("maxItems" if isinstance(value, list) else "maxProperties") == 0 or (
        is_shut and isinstance(value, dict)
    ):
        return "it allows no entries"
    inner = _objection(root, _resolved(root, schema.get("items")), value[0]) if isinstance(value, list) else ""
    return inner and f"for each item {inner}"


def _schemas(runner: VariantRunner) -> Iterator[tuple[ValuePath, Schema]]:
    charts = runner.templating.charts if runner.templating else {}
    return ((scope, _parsed(charts[scope].schema)) for scope in sorted(charts, key=len) if charts[scope].schema)


@lru_cache(maxsize=8)
def _parsed(data: bytes) -> Schema:
    try:
        return as_map(json.loads(data))
    except (ValueError, RecursionError):  # Helm reports it
        return {}


def _resolved(root: Schema, schema: Any, depth: int = 0) -> Schema:
    """The schema with what it refers to and all of its `allOf` merged in."""
    own = as_map(schema)
    reference = own.get("$ref")
    target = values.get(root, tuple(reference.split("/")[1:])) if isinstance(reference, str) else None
    parts = [*as_maps([target]), *as_maps(own.get("allOf"))] if depth < _DEPTH else []
    return values.merge(*(_resolved(root, each, depth + 1) for each in parts), own)


def _at(root: Schema, path: ValuePath) -> Schema | None:
    """The schema of the value at that path. None where the schema does not describe it."""
    schema = _resolved(root, root)
    for step in path:
        named = as_map(schema, "properties").get(str(step), schema.get("additionalProperties"))
        inner = schema.get("items") if isinstance(step, int) else named
        if not isinstance(inner, dict):
            return {} if step in _listed(schema.get("required")) else None
        schema = _resolved(root, inner)
    return schema


def _types(schema: Schema) -> list[str]:
    stated = schema.get("type")
    return [each for each in (stated if isinstance(stated, list) else [stated]) if isinstance(each, str)]


def _is_closed(schema: Schema) -> bool:
    return schema.get("additionalProperties") is False and "patternProperties" not in schema


def _sample(root: Schema, schema: Schema, depth: int = 0) -> Any:
    """A value that is not empty and that the schema is likely to take."""
    choices = as_maps(schema.get("anyOf") or schema.get("oneOf"))
    schema = values.merge(_resolved(root, choices[0]), schema) if choices else schema
    if stated := [each for each in [schema.get("const"), *_listed(schema.get("enum"))] if each]:
        return stated[0]
    kind = next((each for each in _types(schema) if each != "null"), "object" if "properties" in schema else "string")
    if depth > _DEPTH or kind == "string":
        return _text(schema)
    if kind == "array":
        return [_sample(root, _resolved(root, schema.get("items")), depth + 1)]
    if kind == "object":
        described = {name: as_map(schema, "properties").get(str(name)) for name in _listed(schema.get("required"))}
        entries = described or {FILLER: schema.get("additionalProperties")}
        return {name: _sample(root, _resolved(root, each), depth + 1) for name, each in entries.items()}
    return True if kind == "boolean" else schema.get("minimum") or 1


def _text(schema: Schema) -> str:
    form, least = f"{schema.get('format', '')} {schema.get('pattern', '')}", schema.get("minLength")
    text = next((text for sign, text in _TEXTS.items() if re.search(sign, form)), FILLER)
    return text.ljust(min(least, 256), "x") if isinstance(least, int) else text


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
