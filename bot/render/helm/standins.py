"""Stand-ins for a dependency that is out of reach, so that the chart's own templates still render."""

import json
import re
from collections.abc import Iterable

from bot.placement.constraints import UNKNOWN
from bot.support import values
from bot.support.text import decode

VERSION = "0.0.0"
_INCLUDE = re.compile(rb'(?m)(^[ \t]*\{\{-? *)?\b(?:include|template) +"([\w./-]+)"([^\n]*)')
_DEFINE = re.compile(rb'\b(?:define|block) +"([^"]+)"')


def helpers(templates: bytes) -> bytes:
    """A definition of each helper that nothing defines: the word for unknown, in a form that fits where it is used."""
    defined, word = set(_DEFINE.findall(templates)), UNKNOWN.encode()
    bodies = {
        name: word + b": " + word if b"indent" in rest or b"fromYaml" in rest else b"" if starts_line else word
        for starts_line, name, rest in _INCLUDE.findall(templates)
        if name not in defined
    }
    return b"".join(b'{{- define "%b" -}}%b{{- end -}}\n' % item for item in bodies.items())


def chart(name: str, keys: Iterable[str], templates: bytes) -> dict[str, bytes]:
    """An empty chart whose defaults have the maps that the parent's templates reach into under those keys."""
    names = "|".join(map(re.escape, keys))
    reads = re.findall(
        rf'\.Values(?:\.(?:{names})\b| +"(?:{names})")((?:\)?\.\w+| +"[\w-]+")+)', decode(templates, errors="replace")
    )
    skeleton = values.merge(*(values.nest(tuple(re.findall(r"[\w-]+", each))[:-1], {}) for each in reads))
    return {
        "Chart.yaml": json.dumps({"apiVersion": "v2", "name": name, "version": VERSION}).encode(),
        "values.yaml": json.dumps(skeleton).encode(),
    }
