"""The copy of a chart that Helm sees: complete, repeatable, and with no reference to the outside."""

import json
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from bot.render.helm import standins
from bot.render.helm.chart import Chart
from bot.support.cache import digest
from bot.support.dirs import write_files
from bot.support.shapes import as_text

_ACTION = re.compile(rb"\{\{.*?\}\}", re.DOTALL)
# The same chart must give the same names in every render, or they could not be compared.
_RANDOM = re.compile(
    rb"""("(?:[^"\\]|\\.)*")|(?<![\w.$])(?:rand(AlphaNum|Alpha|Ascii|Numeric) +(\d{1,3})|(now|uuidv4))\b"""
)
_FIXED = {b"now": b'(toDate "2006-01-02" "2000-01-01")', b"uuidv4": b'(print "00000000-0000-4000-8000-000000000000")'}
_DRAFT = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")
_HAS_API = re.compile(rb'APIVersions\.Has +"(([\w.-]+/v\w+)(?:/\w+)?)"')
_PLATFORM_API = re.compile(r"openshift|gke\.io|google\.com|^([a-z]+|[\w.]+\.k8s\.io)/v\d+(alpha|beta)")


class Staged:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.files = dict(_files(chart, ""))
        is_whole = not any(each.why_missing for _, member in chart.family() for each in member.dependencies)
        self.stand_ins = b"" if is_whole else standins.helpers(self._template_text)
        if self.stand_ins:
            self.files["templates/_stand_ins.tpl"] = self.stand_ins
        self.digest = digest(*(part for item in sorted(self.files.items()) for part in item))
        self._lock = threading.Lock()
        self._directory: Path | None = None

    @cached_property
    def _template_text(self) -> bytes:
        return b"\n".join(data for path, data in self.files.items() if "templates/" in path or "values.y" in path)

    @cached_property
    def api_versions(self) -> list[str]:
        """The APIs that the chart asks for before it uses them, since Helm offline claims to have none."""
        written = self._template_text
        used = {api.decode() for api, version in _HAS_API.findall(written) if b"apiVersion: " + version in written}
        return sorted(api for api in used if not _PLATFORM_API.search(api))

    def directory(self) -> Path:
        """A folder that holds the chart as `chart`, and lasts as long as this object."""
        with self._lock:
            if self._directory is None:
                root = Path(tempfile.mkdtemp(prefix="placement-"))
                weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
                write_files(root / "chart", self.files)
                self._directory = root
            return self._directory

    def add_file(self, name: str, data: bytes) -> None:
        """Put a file beside the chart. Its name must follow from its content, since renders share the folder."""
        file = self.directory() / name
        with self._lock:
            if not file.exists():
                file.write_bytes(data)


def _files(chart: Chart, prefix: str) -> Iterator[tuple[str, bytes]]:
    rewritten = any(each.chart is None or each.replaced for each in chart.dependencies)
    for path, file in chart.files.items():
        if rewritten and path in ("Chart.yaml", "requirements.yaml"):
            if path == "Chart.yaml":
                yield prefix + path, _metadata(chart)
        elif path == "values.schema.json":
            yield prefix + path, _closed_schema(file.data)
        elif path.startswith("templates/"):
            yield prefix + path, _repeatable(file.data)
        else:
            yield prefix + path, file.data
    subcharts = {
        (each.chart.name, str(each.chart.metadata.get("version"))): each.chart
        for each in chart.dependencies
        if each.chart
    }
    for number, subchart in enumerate(subcharts.values()):
        yield from _files(subchart, f"{prefix}charts/sub{number}/")
    missing = [each for each in chart.dependencies if each.chart is None]
    for number, name in enumerate(dict.fromkeys(as_text(each.entry.get("name")) for each in missing)):
        own = b"\n".join(file.data for path, file in chart.files.items() if path.startswith(("templates/", "values")))
        keys = [each.key for each in missing if each.entry.get("name") == name]
        yield from (
            (f"{prefix}charts/missing{number}/{path}", data) for path, data in standins.chart(name, keys, own).items()
        )


def _metadata(chart: Chart) -> bytes:
    """Chart.yaml with each dependency at the version that is staged. Helm would refuse or ignore any other."""
    entries = []
    for each in chart.dependencies:
        if each.chart is None:
            entries.append({**each.entry, "version": standins.VERSION, "import-values": []})
        else:
            entries.append({**each.entry, **({"version": each.chart.metadata.get("version")} if each.replaced else {})})
    return json.dumps({**chart.metadata, "dependencies": entries}, ensure_ascii=False).encode()


def _repeatable(template: bytes) -> bytes:
    def fixed(found: re.Match[bytes]) -> bytes:
        if found[3]:
            return b'(print "%b")' % ((b"0" if found[2] == b"Numeric" else b"x") * int(found[3]))
        return found[1] or _FIXED[found[4]]

    if not any(word in template for word in (b"randA", b"randN", b" now", b"(now", b"{now", b"uuidv4")):
        return template
    return _ACTION.sub(lambda action: _RANDOM.sub(fixed, action[0]), template)


def _closed_schema(data: bytes) -> bytes:
    """The values schema without outside references, which Helm would fetch and then quote in its error."""
    try:
        return json.dumps(_without_references(json.loads(data))).encode()
    except (ValueError, RecursionError):
        # Helm reports it as broken. Not the original, which its more lenient parser might read.
        return b"not JSON" if data.strip() else b""


def _without_references(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without_references(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_references(value)
        for key, value in schema.items()
        if not (isinstance(value, str) and _leaves(key, value))
    }


def _leaves(keyword: str, target: str) -> bool:
    if keyword == "$schema":
        return not _DRAFT.fullmatch(target)
    return keyword in ("$ref", "$dynamicRef", "$recursiveRef", "$id", "id") and not target.startswith("#")
