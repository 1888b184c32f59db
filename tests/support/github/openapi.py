"""GitHub's OpenAPI description (npm @octokit/openapi, see LICENSE.openapi), as trim.py left it."""

import json
import re
from pathlib import Path

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match


def _with_null(node):
    """OpenAPI 3.0's `nullable`, in JSON Schema."""
    if node.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, {key: value for key, value in node.items() if key != "nullable"}]}
    return node


SPEC = json.loads((Path(__file__).parent / "openapi.json").read_text(), object_hook=_with_null)
_ROUTES = [
    (method.upper(), re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", re.sub("{(path|branch)}", r"(?P<\1>.+)", path)), operation)
    for path, methods in SPEC["paths"].items()
    for method, operation in methods.items()
]
_known = {}


class Violation(Exception):
    pass


def route(method, path):
    for wanted, pattern, operation in _ROUTES:
        if wanted == method and (match := re.fullmatch(pattern, path)):
            return operation, match.groupdict()
    raise Violation(f"{method} {path} is not among the kept operations")


def check_request(operation, query, body):
    declared = {each["name"]: each["schema"] for each in map(_resolved, operation.get("parameters", []))}
    for name, text in query.items():
        if name not in declared:
            raise Violation(f"{operation['operationId']} has no parameter {name}")
        _validate(int(text) if declared[name].get("type") == "integer" else text, declared[name])
    if body is not None or operation.get("requestBody", {}).get("required"):
        _validate(body, _closed(_schema(operation["requestBody"])))


def reply(operation, status, fields):
    """`fields`, with whatever else that reply must hold."""
    if str(status) not in operation["responses"]:
        raise Violation(f"{operation['operationId']} does not answer {status}")
    return None if status == 204 else _completed(fields, _schema(operation["responses"][str(status)]))


def webhook(name, fields):
    return _completed(fields, _schema(SPEC["x-webhooks"][name]))


def _completed(fields, schema):
    key = id(schema), json.dumps(fields)  # the same reply is given again and again
    if key not in _known:
        value = _filled(fields, schema)
        _validate(value, schema)
        _known[key] = value
    return _known[key]


def _validate(value, schema):
    if error := best_match(Draft4Validator({**schema, "components": SPEC["components"]}).iter_errors(value)):
        raise Violation(f"{error.json_path}: {error.message[-300:]}")


def _schema(message):
    return _resolved(message)["content"]["application/json"]["schema"]


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = SPEC["components"][kind][name]
    return node


def _closed(schema):
    """GitHub ignores an unknown field, which would hide a misspelt one."""
    if "items" in schema:
        return {**schema, "items": _closed(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {name: _closed(each) for name, each in schema["properties"].items()}
    return {**schema, "properties": properties, "additionalProperties": False}


def _filled(value, schema):
    """`value` with a blank for each required field that it lacks; a blank itself for `...`."""
    schema = _resolved(schema)
    if value is None:
        return None
    for part in schema.get("allOf", []):
        value = _filled(value, part)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _filled(value, next((each for each in map(_resolved, choices) if _suits(value, each)), choices[0]))
    if isinstance(value, list):
        return [_filled(item, schema.get("items", {})) for item in value]
    if isinstance(value, dict) or (value is ... and (schema.get("type") == "object" or "properties" in schema)):
        fields = dict.fromkeys(schema.get("required", []), ...) | ({} if value is ... else value)
        return {name: _filled(each, schema.get("properties", {}).get(name, {})) for name, each in fields.items()}
    if value is not ...:
        return value
    blanks = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
    return schema["enum"][0] if "enum" in schema else blanks.get(schema.get("type"))


def _rule_types(schema):
    """The values of `type` that a rule of a ruleset may have under that schema."""
    parts = [schema, *map(_resolved, schema.get("allOf", []))]
    return [name for part in parts for name in part.get("properties", {}).get("type", {}).get("enum", [])]


def _suits(value, schema):
    if isinstance(value, dict) and "type" in value and (rule := _rule_types(schema)):
        return value["type"] in rule
    return value is ... or schema.get("type") in ({dict: "object", list: "array"}.get(type(value), "string"), None)
