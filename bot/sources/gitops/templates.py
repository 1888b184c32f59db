"""Runs the Go templates of ApplicationSets and ResourceSets in Helm, which has the same engine and the same Sprig."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from bot.model.rendering import RenderFailure
from bot.model.review import Skip
from bot.render.context import Context
from bot.render.helm.chart import Chart, ChartFile
from bot.render.helm.staging import Staged
from bot.render.helm.template import Target, template
from bot.render.manifests.output import Output

_ACTION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_TOKEN = re.compile(r"""\"(?:[^"\\]|\\.)*"|`[^`]*`|[\w.$]+| ?-?\}\}|.""", re.DOTALL)
# Argo CD's own functions. Each takes its arguments as a list. `slugify` cuts at a word unless it is told not to.
_FUNCTIONS = {
    "normalize": '{{ regexReplaceAll "[^-a-z0-9.]" (last . | lower) "-" | trimAll "-." }}',
    "slugify": """{{ $slug := regexReplaceAll "[^a-z0-9]+" (last . | lower) "-" | trimAll "-" }}
        {{- $most := int (append (initial .) 50 | first) }}
        {{- $words := regexFind "^.*-" (trunc (add1 $most | int) $slug) }}
        {{- if and (gt (len $slug) $most) $words (not (has false .)) }}{{ $slug = $words }}{{ end }}
        {{- trunc $most $slug | trimSuffix "-" }}""",
}
_OUTPUT = """{{- $rows := list }}
{{- range $parameters := .Files.Get "parameters.json" | fromJsonArray }}{{ $row := list }}
{{- range $number := until COUNT }}{{ $row = append $row (include (print $number) $parameters) }}{{ end }}
{{- $rows = append $rows $row }}{{ end }}
rows: {{ toJson $rows | b64enc }}
"""


class TemplateError(Exception):
    """A template cannot be filled. The message says why."""

    def as_output(self, source: str) -> Output:
        """A failure, or a gap where the template calls a function that Helm lacks and its own tool may have."""
        message = f"its template cannot be filled: {self}"
        if re.search(r"function .* not defined", str(self)):
            return Output(skipped=(Skip(source, message),), partial=True)
        return Output(failure=RenderFailure(message))


def run_templates(context: Context, texts: Sequence[str], parameters: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """For each set of parameters, each text filled in. Raises TemplateError."""
    if not (texts and parameters):
        return [[] for _ in parameters]
    bodies = _FUNCTIONS | {str(number): _ACTION.sub(_with_includes, each) for number, each in enumerate(texts)}
    metadata = {"apiVersion": "v2", "name": "template", "version": "1.0.0"}
    files = {
        "Chart.yaml": json.dumps(metadata),
        "parameters.json": json.dumps(parameters),
        "templates/_all.tpl": "".join(f'{{{{ define "{name}" }}}}{body}{{{{ end }}}}' for name, body in bodies.items()),
        "templates/rows.yaml": _OUTPUT.replace("COUNT", str(len(texts))),
    }
    chart = Chart(metadata, {path: ChartFile(data.encode(errors="replace"), None) for path, data in files.items()}, ())
    output = template(Staged(chart), Target(), [], context.cache)
    if output.code or not (rows := re.search(r"(?m)^rows: (\S+)", output.stdout)):
        raise TemplateError(output.stderr.strip().partition("\n\n")[0].rpartition(": ")[2].strip()[:300])
    return [[each.replace("<no value>", "") for each in row] for row in json.loads(base64.b64decode(rows[1]))]


def _with_includes(action: re.Match[str]) -> str:
    """The action with each call such as `slugify 23 .name` written as `list 23 .name | include "slugify"`."""
    written, open_calls = [], [""]  # for each open bracket, the function whose arguments are being listed
    for token in _TOKEN.findall(action[0]):
        if (token in ("|", ")") or token.endswith("}}")) and open_calls[-1]:
            written.append(f' | include "{open_calls[-1]}" ')
            open_calls[-1] = ""
        if token in _FUNCTIONS:
            open_calls[-1], token = token, "list"
        elif token == "(":
            open_calls.append("")
        elif token == ")" and open_calls[1:]:
            open_calls.pop()
        written.append(token)
    return "".join(written)
