"""Turns Helm's error text into one sentence and the line that it is about."""

import re

from bot.model.rendering import RenderFailure, Templating
from bot.model.review import Location
from bot.placement.pod.parsing import FIELDS
from bot.support import values

_POSITION = re.compile(r"([^\s\"(]+/templates/[^\s:\"]+)(?::(\d+))?")
_NOISE = re.compile(r"^(level=(WARN|INFO)|WARNING|coalesce\.go|walk\.go|Use --debug)", re.IGNORECASE)
_SECRET = re.compile(r"pass|secret|token|credential|key$|cert|auth", re.IGNORECASE)


def read_failure(stderr: str, templating: Templating) -> RenderFailure:
    lines = [line.strip() for line in stderr.splitlines() if line.strip() and not _NOISE.match(line)]
    message = " ".join(lines).removeprefix("Error: ") or "Helm ended without a message"
    # Of a chain of includes, only the last link says what is wrong.
    *_, last = re.split(r"error calling (?:include|tpl): (?:template: )?", message)
    cause = re.sub(r' executing "[^"]*" at', " at", last.removeprefix("template: "))
    failure = RenderFailure(_without_values(cause, templating)[:2000], _location(message, templating))
    if failure.location and not failure.location.line:
        line = re.search(r"\bline (\d+)", message)
        return failure._replace(location=failure.location._replace(line=int(line[1]) if line else 1), exact=False)
    return failure


def _location(message: str, templating: Templating) -> Location | None:
    files = {template.name: template.file for template in templating.templates}
    # The last position is the innermost helper. A line of the output, as in a YAML error, is not one of the file.
    found = [Location(file, int(line or 0)) for name, line in _POSITION.findall(message) if (file := files.get(name))]
    if found:
        return ([each for each in found if each.line] or found)[-1]
    if pointer := re.search(r"at '/([^']*)'", message):
        path = tuple(step.replace("~1", "/") for step in pointer[1].split("/"))
        return next(filter(None, (layer.locate(path) for layer in reversed(templating.layers))), None)
    return None


def _without_values(message: str, templating: Templating) -> str:
    """The message without the values that it quotes, since a comment may show placement fields only."""
    quoted = {
        (value, bool(_SECRET.search(str(path[-1]))))
        for path, value in values.walk(dict(templating.values))
        if isinstance(value, str) and len(value) >= 4 and value in message and not set(path) & set(FIELDS)
    }
    for value, is_secret in sorted(quoted, key=lambda each: -len(each[0])):
        is_prose = any(value in template.text or value in template.name for template in templating.templates)
        if not is_prose and (is_secret or len(value) >= 8):
            message = message.replace(value, "…")
    return message
