"""Find the line that a constraint comes from.

Where its text stands in several places, each is given a mark of its own, and a render shows which one arrives.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from bot.experiments.runner import VariantRunner, counterpart
from bot.gotemplate.fields import field_of, marked_value, placement_value
from bot.gotemplate.symbols import ANY, overlaps
from bot.model.rendering import FileRole, Rendering, ValuePath
from bot.model.review import Location
from bot.placement.pod.workloads import Workload
from bot.support import values
from bot.support.shapes import as_map, as_text
from bot.support.text import decode

_MARK = re.compile(r"zq(\d+)z")
_COMMENT = re.compile(r"\{\{-?\s*/\*.*?\*/\s*-?\}\}|(?:^|(?<=[ \t]))#[^\n]*", re.DOTALL | re.MULTILINE)
_NEARBY = 6
_FIELD_REACH = 600  # how many characters after a field's name a word may still be in that field


class TextMatch(NamedTuple):
    location: Location
    role: FileRole
    end: int  # the offset in the file's text at which the word ends
    is_key: bool
    is_part: bool  # only the name after the slash is written there, and a template action gives the prefix
    is_guess: bool = False  # neither a render nor the text around it shows that it is the one


def locate(runner: VariantRunner, workload: Workload, field: str, word: str, near: str = "") -> TextMatch | None:
    """The line with `word` that feeds that field of the workload. None if no file of the repository does."""
    keys = {each.key for _, each in workload.placement.requirements()}
    matches = _matches(runner, word)
    if near in keys and word not in keys:
        # A value is a commoner word than its key, and mostly stands beside it.
        key = locate(runner, workload, field, near)
        if key and (beside := [each for each in matches if _is_beside(each.location, key.location, field)]):
            return min(beside, key=lambda each: abs(each.location.line - key.location.line))
        matches = [each for each in matches if not each.is_key]
        return _confirmed(runner, workload, field, word, matches) or key
    return _confirmed(runner, workload, field, word, matches)


def entries_with(runner: VariantRunner, word: str) -> Iterator[tuple[ValuePath, Location | None]]:
    """Each entry of the values that has the word as its key or in its value, the one that wins last."""
    for layer in runner.templating.layers if runner.templating else ():
        for path, value in values.walk(dict(layer.data)):
            if path[-1] == word or (not isinstance(value, dict | list) and word in str(value)):
                yield path, layer.locate(path)


def overriding_line(runner: VariantRunner, workload: Workload, field: str) -> Location | None:
    """The value that is to blame for a field as a whole: its count of replicas, a null for it, or the wrong type."""
    for layer in reversed(runner.templating.layers if runner.templating else ()):
        for path, value in values.walk(dict(layer.data)):
            if field == "replicas":
                is_cause = "replica" in str(path[-1]).lower() and value == workload.replicas
            else:
                wrong = type(value) is not type(marked_value(field, "")) if field_of(path) == field else False
                is_cause = wrong and layer.role is not FileRole.DEFAULTS
            if is_cause and (at := layer.locate(path)):
                return at
    return None


def workload_line(runner: VariantRunner, workload: Workload) -> Location:
    """The line where the workload is written, or else the line that brings it in."""
    templates = runner.templating.templates if runner.templating else ()
    own = _own_file(runner, workload)
    named = {each.location.path for each in _matches(runner, workload.name)}
    for match in _matches(runner, workload.kind):
        if match.location.path == own or (not templates and match.location.path in named):
            return match.location
    return Location(own, 1) if own else runner.source.anchor_of(runner.variant, workload.template)


def _own_file(runner: VariantRunner, workload: Workload) -> str | None:
    templates = runner.templating.templates if runner.templating else ()
    return next((each.file for each in templates if each.name == workload.template), None)


def _in_reached_templates(runner: VariantRunner, workload: Workload, matches: list[TextMatch]) -> list[TextMatch]:
    """The matches, without those in templates that make objects of their own, and so feed no other's."""
    templates = runner.templating.templates if runner.templating else ()
    others = {
        each.file
        for each in templates
        if each.name != workload.template and "\nkind:" in f"\n{each.text}" and "define" not in each.text
    }
    is_known = any(each.name == workload.template and "kind:" in each.text for each in templates)
    return [each for each in matches if not (is_known and each.location.path in others)]


def _is_beside(value: Location, key: Location, field: str) -> bool:
    return value.path == key.path and 0 <= value.line - key.line <= (0 if field == "nodeSelector" else _NEARBY)


def _confirmed(
    runner: VariantRunner, workload: Workload, field: str, word: str, matches: list[TextMatch]
) -> TextMatch | None:
    packaged = _is_packaged(runner, word)
    if not (field == "storageClassName" and workload.claims):  # a claim may have a template of its own
        matches = _in_reached_templates(runner, workload, matches)
    if len(matches) > 1 and not packaged:
        matches = _within_reach(runner, workload, word, matches) or matches
    if not matches or (len(matches) == 1 and not packaged):
        return matches[0] if matches else None
    # Marking a key of the values can switch off the template text that holds the same word, and marking a common word
    # in the templates can break them. So try each alone too.
    in_templates = [each for each in matches if each.role is FileRole.TEMPLATE]
    entries = {at for path, at in entries_with(runner, word) if placement_value(path)}
    in_values = [each for each in matches if each.location in entries]
    rendered = False
    for tried in dict.fromkeys(map(tuple, (matches, in_templates, in_values))):
        if tried:
            marked = _marked(runner, tried)
            twin = counterpart(workload, runner.baseline, marked)
            rendered |= twin is not None
            if twin and (arrived := [number for number in _marks(twin, marked, field) if number < len(tried)]):
                return tried[max(arrived)]
    if rendered and packaged:
        return None
    # No render showed it, so take a line that looks like the field's.
    own = [each for each in matches if workload.template.endswith("/" + each.location.path.rpartition("/")[2])]
    below_field = [
        each for each in own or matches if field in _text(runner, each.location.path)[: each.end][-_FIELD_REACH:]
    ]
    return (below_field or own or matches)[-1]._replace(is_guess=not below_field)


def _within_reach(runner: VariantRunner, workload: Workload, word: str, matches: list[TextMatch]) -> list[TextMatch]:
    """The matches, without those in placement values that the workload's template does not print."""
    printed = [use.path for use in runner.analysis.uses_of(workload.template) if use.printed]
    if not printed or not runner.analysis.complete:
        return matches
    entries = runner.once(("entries", word), lambda: [(at, path) for path, at in entries_with(runner, word) if at])

    def is_out_of_reach(match: TextMatch) -> bool:
        above = [
            (at.line, path) for at, path in entries if at.path == match.location.path and at.line <= match.location.line
        ]
        last = max((line for line, _ in above), default=0)
        paths = [path for line, path in above if line == last]
        return bool(paths) and all(
            placement_value(path)
            and runner.analysis.unresolved.isdisjoint([ANY, *path])
            and not any(overlaps(each, path) for each in printed)
            for path in paths
        )

    return [match for match in matches if not is_out_of_reach(match)]


def _is_packaged(runner: VariantRunner, word: str) -> bool:
    """Whether the word also stands in a chart that is not made of the repository's files."""
    templating = runner.templating
    return templating is not None and (
        any(word in each.text for each in templating.templates if each.file is None and "/templates/" in each.name)
        or any(
            word in repr(each.data)
            for each in templating.layers
            if each.role is FileRole.DEFAULTS and each.file is None
        )
    )


def _matches(runner: VariantRunner, word: str) -> list[TextMatch]:
    """Each place outside comments where the word stands alone, in the order in which files override each other."""

    def search() -> Iterator[TextMatch]:
        for path, role in runner.source.files(runner.variant).items():
            if word.rpartition("/")[2] in _text(runner, path):
                yield from _matches_in(_text(runner, path), path, role, word)

    return runner.once(("matches", word), lambda: list(search())) if word else []


@lru_cache(maxsize=256)  # many sources can be written in one file
def _matches_in(text: str, path: str, role: FileRole, word: str) -> list[TextMatch]:
    name, bare = word.rpartition("/")[2], _without_comments(text)
    # A JSON patch writes the slash of a key as ~1.
    pattern = re.compile(
        rf"(?<![\w./-]){re.escape(word)}(?![\w./-])|(?<=/){re.escape(word.replace('/', '~1'))}(?=[\"']?\s*$)"
        rf"|(?<=\}}\}})(/{re.escape(name)})(?![\w./-])",
        re.MULTILINE,
    )
    return [
        TextMatch(
            Location(path, bare.count("\n", 0, found.start()) + 1),
            role,
            found.end(),
            is_key=bool(re.match(r"""["']? *:(\s|$)""", bare[found.end() : found.end() + 8])),
            is_part=bool(found[1] and "/" in word),
        )
        for found in pattern.finditer(bare)
    ]


@lru_cache(maxsize=64)
def _without_comments(content: str) -> str:
    """The text with spaces in place of its comments, so that offsets stay."""
    return _COMMENT.sub(lambda comment: "\n".join(" " * len(line) for line in comment[0].split("\n")), content)


def _text(runner: VariantRunner, path: str) -> str:
    return runner.memo.get(("text", path), lambda: decode(runner.tree.read(path), errors="replace"))


def _marked(runner: VariantRunner, matches: tuple[TextMatch, ...]) -> Rendering:
    def render() -> Rendering:
        contents = {each.location.path: _text(runner, each.location.path) for each in matches}
        for number, match in reversed(list(enumerate(matches))):
            content = contents[match.location.path]
            contents[match.location.path] = f"{content[: match.end]}zq{number}z{content[match.end :]}"
        return runner.render(patch={path: content.encode() for path, content in contents.items()})

    return runner.once(matches, render)


def _marks(workload: Workload, rendering: Rendering, field: str) -> list[int]:
    """The marks in the field's hard requirements, else anywhere in a field of that name, else in the workload."""
    hard = [each for name, each in workload.placement.requirements() if name == field]
    own = [(workload.kind, workload.name), *(("PersistentVolumeClaim", name) for name in workload.claims)]
    raw: list[Any] = [
        (path[-1], value if isinstance(value, str) else "")
        for found, _ in rendering.objects
        if (found.get("kind"), as_text(as_map(found, "metadata").get("name"))) in own
        for path, value in values.walk(found)
        if any(field.lower() in str(step).lower() for step in path)
    ]
    for place in (hard, raw, workload.placement, workload.problems, workload.claim_templates):
        if numbers := _MARK.findall(repr(place)):
            return list(map(int, numbers))
    return []
