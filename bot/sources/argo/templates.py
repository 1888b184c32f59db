"""Fill an ApplicationSet's template. Go templates run in Helm, which has the same engine and the same Sprig."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from bot.render.context import Context
from bot.render.helm.chart import Chart, File
from bot.render.helm.staging import Staged
from bot.render.helm.template import Target, template
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_text

Raw = Mapping[str, Any]

_PLAIN = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_ACTION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_NORMALIZE = '{{ define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trimAll "-." }}{{ end }}'
_OUTPUT = """{{- $rows := list }}
{{- range $parameters := .Files.Get "parameters.json" | fromJsonArray }}{{ $row := list }}
{{- range $number := until COUNT }}{{ $row = append $row (include (print $number) $parameters) }}{{ end }}
{{- $rows = append $rows $row }}{{ end }}
rows: {{ toJson $rows | b64enc }}
"""


class TemplateError(Exception):
    pass


def fill(context: Context, form: Raw, patch: str, parameters: Sequence[Raw], is_go: bool) -> list[Raw]:
    """One Application for each set of parameters."""
    run = (lambda texts, sets: _go(context, texts, sets)) if is_go else _plain
    nested = _templated([each.get("values") for each in parameters])
    parameters = [
        {**each, "values": _replaced(each.get("values"), dict(zip(nested, row, strict=True)))}
        for each, row in zip(parameters, run(nested, parameters), strict=True)
    ]
    texts = _templated([dict(form), patch])
    applications: list[Raw] = []
    for row in run(texts, parameters):
        filled = dict(zip(texts, row, strict=True))
        try:
            patches = yamlio.load_all(filled.get(patch, patch), "templatePatch")
        except FileError as error:
            raise TemplateError(str(error)) from None
        applications.append(values.merge(_replaced(dict(form), filled), *map(as_map, patches)))
    return applications


def _templated(data: Any) -> list[str]:
    return list(dict.fromkeys(each for each in values.strings(data) if "{{" in each))


def _replaced(data: Any, filled: Mapping[str, str]) -> Any:
    return values.mapped(data, lambda each: filled.get(each, each), keys=True)


def _plain(texts: Sequence[str], parameters: Sequence[Raw]) -> list[list[str]]:
    def row(given: Raw) -> list[str]:
        flat = {values.dotted(path): as_text(value) for path, value in values.walk(dict(given))}
        return [_PLAIN.sub(lambda found: flat.get(found[1], found[0]), each) for each in texts]

    return [row(each) for each in parameters]


def _go(context: Context, texts: Sequence[str], parameters: Sequence[Raw]) -> list[list[str]]:
    if not (texts and parameters):
        return [[] for _ in parameters]

    def with_helpers(action: re.Match[str]) -> str:
        return re.sub(r'(?<![\w.$"])normalize\b', 'include "normalize"', action[0])

    parts = [
        f'{{{{ define "{number}" }}}}{_ACTION.sub(with_helpers, each)}{{{{ end }}}}'
        for number, each in enumerate(texts)
    ]
    metadata = {"apiVersion": "v2", "name": "template", "version": "1.0.0"}
    files = {
        "Chart.yaml": json.dumps(metadata),
        "parameters.json": json.dumps(parameters),
        "templates/_fields.tpl": "".join([_NORMALIZE, *parts]),
        "templates/rows.yaml": _OUTPUT.replace("COUNT", str(len(texts))),
    }
    chart = Chart(metadata, {path: File(data.encode(), None) for path, data in files.items()}, ())
    output = template(Staged(chart), Target(), [], context.cache)
    if output.code or not (rows := re.search(r"(?m)^rows: (\S+)", output.stdout)):
        raise TemplateError(output.stderr.strip().partition("\n\n")[0].rpartition(": ")[2].strip()[:300])
    return [[each.replace("<no value>", "") for each in row] for row in json.loads(base64.b64decode(rows[1]))]
