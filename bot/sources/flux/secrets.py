"""Values in a Secret. Their content is never used, but it can be seen whether they touch placement."""

import base64
from typing import Any

from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.parsing import FIELDS
from bot.render.manifests.objects import Manifest
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_text
from bot.support.text import decode


def unknown_placement(secret: Manifest, key: str) -> dict[str, Any]:
    """The placement fields among its values, with every value in them unknown. SOPS leaves a file's keys readable."""
    try:
        encoded = as_text(as_map(secret.raw, "data").get(key))
        source = as_text(as_map(secret.raw, "stringData").get(key)) or decode(base64.b64decode(encoded))
        given = values.merge(*map(as_map, yamlio.load_all(source, key)))
    except (ValueError, FileError):
        return {}
    fields = {
        path: values.mapped(value, lambda _: UNKNOWN)
        for path, value in values.walk(given)
        if path[-1] in FIELDS and value and all(isinstance(step, str) for step in path)
    }
    return values.override({}, fields)
