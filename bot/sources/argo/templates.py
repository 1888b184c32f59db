"""Fills the templates of an ApplicationSet, in either of its two syntaxes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bot.placement.pod.workloads import Raw
from bot.render.context import Context
from bot.sources.gitops.templates import TemplateError, run_templates
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_text

_PLAIN = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")


def fill(context: Context, template: Any, parameters: Sequence[Raw], is_go: bool) -> list[Any]:
    """A copy of the template for each set of parameters, with its keys and values filled in. Raises TemplateError."""
    texts = list(dict.fromkeys(each for each in values.strings([template]) if "{{" in each))
    rows = run_templates(context, texts, parameters) if is_go else [_plain(texts, each) for each in parameters]
    return [_replaced(template, dict(zip(texts, row, strict=True))) for row in rows]


def flattened(parameters: Raw) -> dict[str, str]:
    """The parameters by their dotted names, as the older syntax and selectors know them."""
    return {
        name: as_text(value)
        for path, value in values.walk(dict(parameters))
        for name in (values.dotted(path), ".".join(map(str, path)))
        if not isinstance(value, dict | list)
    }


def parsed(text: str, name: str) -> list[Any]:
    """The documents of YAML text that a template gave. Raises TemplateError."""
    try:
        return yamlio.load_all(text, name)
    except FileError as error:
        raise TemplateError(str(error)) from None


def _replaced(data: Any, filled: Mapping[str, str]) -> Any:
    return values.mapped(data, lambda each: filled.get(each, each), keys=True)


def _plain(texts: Sequence[str], parameters: Raw) -> list[str]:
    flat = flattened(parameters)
    return [_PLAIN.sub(lambda found: flat.get(found[1], found[0]), each) for each in texts]
