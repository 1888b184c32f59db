"""A helmfile's releases in one environment, read directly from its files. No template in them is run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bot.downloads.references import is_remote
from bot.git import Tree
from bot.git.tree import join
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.workloads import Raw
from bot.render.manifests.files import read_map, text_of
from bot.render.manifests.objects import masked
from bot.support import limits, values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.text import decode

_QUOTED_ACTION = re.compile(r"\{\{ *`(\{\{[^`]*\}\})` *\}\}")  # left for the second pass, over a release's fields
_NAME = re.compile(r"\{\{-? *\.(Release\.Name|Release\.Namespace|Environment\.Name) *-?\}\}")
_ACTION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_APPENDED = ("releases", "repositories", "helmfiles", "bases")


class HelmfileState(NamedTuple):
    """One helmfile, with its bases merged in and the templates of its releases applied."""

    file: str
    data: Raw
    inputs: tuple[str, ...] = ()  # the other files that it was read from
    is_templated: bool = False  # something in it is unknown until helmfile has run

    @property
    def folder(self) -> str:
        return join(self.file, "..")


def read_states(
    tree: Tree, file: str, environment: str, trail: tuple[str, ...] = (), passed: Sequence[Any] = ()
) -> Iterator[HelmfileState]:
    """The state of that helmfile and of each that it names. `passed` are its parent's `values`. Raises FileError."""
    if file in trail or len(trail) > limits.NESTED_SOURCES:
        raise FileError(file, None, "it includes itself, or its helmfiles nest too deep")
    folder = join(file, "..")
    data, inputs = _layered(tree, file, folder, ())
    named = [as_text(as_map(each).get("path", each)) for each in _listed(data.get("helmfiles"))]
    for pattern, entry in zip(named, _listed(data.get("helmfiles")), strict=True):
        for each in tree.glob(join(folder, pattern)):
            yield from read_states(tree, each, environment, (*trail, file), _values_in(folder, entry, "values"))
    releases = [_resolved(data, each, environment) for each in as_maps(data.get("releases"))]
    own = as_map(data, "environments", environment)
    entries = [
        *_values_in(folder, data, "values"),
        *_values_in(folder, own, "defaults"),
        *_values_in(folder, own, "values"),
    ]
    given, files = _environment_values(tree, [*entries, *passed])
    if own.get("secrets") or any(is_template(tree, each) for each in files):
        given = {**given, UNKNOWN: UNKNOWN}  # any other value may be set too
    is_templated = any(UNKNOWN in each for each in values.strings([releases, named])) or any(map(is_remote, named))
    is_templated |= any(is_template(tree, each) for each in (file, *inputs, *files))
    data = {**data, "releases": releases, "renderedvalues": given}
    yield HelmfileState(file, data, (*inputs, *files), is_templated or any(map(is_remote, as_texts(data.get("bases")))))


def is_template(tree: Tree, file: str) -> bool:
    return file.endswith(".gotmpl") and "{{" in text_of(tree, file)


def named_files(tree: Tree, file: str) -> set[str]:
    """The helmfiles and bases that a helmfile names, found in its text, since that may be a template."""
    blocks = re.findall(r"(?m)^(?:helmfiles|bases):(.*(?:\n(?:[ #{-].*)?)*)", text_of(tree, file))
    names = re.findall(r"[\w./*-]+\.(?:ya?ml|gotmpl)\b(?!\.)", re.sub(r"#.*", "", "\n".join(blocks)))
    return {path for name in names for path in tree.glob(join(join(file, ".."), name))} - {file}


def environments_of(tree: Tree, file: str) -> list[str]:
    """The names of a helmfile's environments, found in its text and in that of the files that it names."""
    found: list[str] = []
    for each in (file, *sorted(named_files(tree, file))):
        for block in re.findall(r"(?m)^environments:(.*(?:\n(?:[ #{].*)?)*)", text_of(tree, each)):
            keys = re.findall(r"""(?m)^( +)["']?(\w[\w.-]*)["']?:""", block)
            found += [name for indent, name in keys if indent == keys[0][0]]
            with suppress(FileError):  # written on one line
                found += as_map(next(iter(yamlio.load_all(block, each)), None)) if not keys else ()
    return list(dict.fromkeys(found)) or ["default"]


def _layered(tree: Tree, file: str, folder: str, trail: tuple[str, ...]) -> tuple[dict[str, Any], list[str]]:
    """A helmfile's documents merged over their bases, and the files of those."""
    if file in trail or len(trail) > limits.NESTED_SOURCES:
        raise FileError(file, None, "it is its own base, or its bases nest too deep")
    text = _QUOTED_ACTION.sub(r"\1", masked(decode(tree.read(file), file)))
    # Each action becomes a word, so that what is around it can be read as YAML.
    text = _ACTION.sub(UNKNOWN, _NAME.sub(lambda found: f"{UNKNOWN}.{found[1]}.", text))
    parts, inputs = list[Raw](), list[str]()
    for document in map(as_map, yamlio.load_all(text, file)):
        for base in as_texts(document.get("bases")):
            if not (is_remote(base) or UNKNOWN in base):
                data, files = _layered(tree, join(folder, base), folder, (*trail, file))
                parts, inputs = [*parts, data], [*inputs, join(folder, base), *files]
        parts.append(document)
    lists = {key: [item for each in parts for item in _listed(each.get(key))] for key in _APPENDED}
    return values.merge(*parts) | lists, inputs


def _resolved(data: Raw, release: Raw, environment: str) -> Raw:
    """The release with what it inherits, and with its own and the environment's names filled in."""
    own = as_maps(release.get("inherit"))
    defaults = [
        name for name in as_texts(data.get("defaultInherit")) if all(each.get("template") != name for each in own)
    ]
    inherit = [*({"template": name} for name in dict.fromkeys(defaults)), *own]
    release = _inherited(as_map(data, "templates"), {**release, "inherit": inherit}, 0)
    known = {"Release.Name": release.get("name"), "Release.Namespace": release.get("namespace")}
    known["Environment.Name"] = environment

    def filled(value: Any) -> Any:
        for name, text in known.items() if isinstance(value, str) else ():
            value = value.replace(f"{UNKNOWN}.{name}.", as_text(text))
        return value

    return as_map(values.mapped({key: value for key, value in release.items() if key != "hooks"}, filled))


def _inherited(templates: Raw, release: Raw, depth: int) -> Raw:
    """A release's own fields win over its templates', and its lists come after theirs."""
    result = {key: value for key, value in release.items() if key != "inherit"}
    for entry in reversed(as_maps(release.get("inherit"))) if depth < 4 else ():
        template = _inherited(templates, as_map(templates, as_text(entry.get("template"))), depth + 1)
        for key in template.keys() - as_texts(entry.get("except")):
            both = isinstance(template[key], list) and isinstance(result.get(key), list)
            result[key] = template[key] + result[key] if both else result.get(key, template[key])
    return result


def _values_in(folder: str, holder: Any, key: str) -> list[Any]:
    """The entries of a list of values: maps, and files by their path in the repository."""
    return [join(folder, each) if isinstance(each, str) else each for each in _listed(as_map(holder).get(key))]


def _environment_values(tree: Tree, entries: Sequence[Any]) -> tuple[Raw, list[str]]:
    """The values that a release's `condition` refers to, and their files."""
    parts, files = list[Raw](), list[str]()
    for entry in entries:
        found = tree.glob(entry) if isinstance(entry, str) else []
        files += found
        parts += [as_map(entry), *(read_map(tree.read(each), each) for each in found if not is_template(tree, each))]
    return values.merge(*parts), files


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
