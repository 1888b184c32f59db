"""`postBuild` variables, in the shell's syntax as far as Flux reads it."""

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.placement.pod.constraints import UNKNOWN
from bot.render.manifests.files import text_of
from bot.sources.gitops.repository import ClusterRepository
from bot.support import limits
from bot.support.memo import memoized

_FLUX = re.compile(
    r"""(?:Flux Version: v|flux2/\S*(?:ref=|download/)v|flux-manifests(?:[:\s]+ref:\s+tag)?:[ "']*v"""
    r"""|distribution:(?:\n.*){0,4}?\s+version: *["']?v?)([0-9]{1,3})\.([0-9]{1,3})"""
)
_CONTROLLER = re.compile(r"kustomize-controller:v([0-9]{1,3})\.([0-9]{1,3})")
_LENIENT = re.compile(r"""StrictPostBuildSubstitutions=false|(?:chart|name): *["']?(?:\S*/)?flux2\b""")
_TOKEN = re.compile(r"\$\$|\$\{(#?)([A-Za-z_]\w*)((?:[^{}]|\{[^{}]{0,500}\}){0,500}?)\}", re.ASCII)
_DEFAULT = re.compile(r"(:?[-=])(.*)", re.DOTALL)
_CASES: Mapping[str, Callable[[str], str]] = {
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    ",": lambda value: value[:1].lower() + value[1:],
}


class ExpansionTooLarge(Exception):
    pass


class Variables(NamedTuple):
    known: Mapping[str, str]
    is_open: bool  # some come from an object that cannot be read, so any other name may be set
    always: bool = False  # defaults are filled in even where no variable is set
    is_optional: bool = False  # those objects may not exist, so a default is assumed

    def unset_in(self, text: str) -> list[str]:
        """The variables in the text that are known to have neither a value nor a default."""
        tokens = _TOKEN.finditer(text) if (self.known or self.always) and not self.is_open else ()
        return [each[2] for each in tokens if each[2] and each[2] not in self.known and not _DEFAULT.match(each[3])]

    def assumed_in(self, text: str) -> tuple[str, ...]:
        """The defaults in the text that hold only if no optional object sets their variable."""
        tokens = _TOKEN.finditer(text) if self.is_optional else ()
        defaults = (_DEFAULT.fullmatch(each[3]) for each in tokens if each[2] and each[2] not in self.known)
        return tuple(self.substitute(each[2]).strip("\"'") for each in defaults if each)

    def substitute(self, text: str) -> str:
        """The text with its variables filled in. Raises TooLarge."""
        size = len(text)

        def expand(token: re.Match[str]) -> str:
            nonlocal size
            value = self._expand(token)
            if (size := size + len(value)) > limits.RENDER_OUTPUT_BYTES:
                raise ExpansionTooLarge
            return value

        return _TOKEN.sub(expand, text) if self.known or self.is_open or self.always else text

    def _expand(self, token: re.Match[str]) -> str:
        if token[0] == "$$":
            return "$"
        operation = token[3]
        may_be_set = self.is_open and not (self.is_optional and _DEFAULT.fullmatch(operation))
        value = self.known.get(token[2], UNKNOWN if may_be_set else "")
        if UNKNOWN in value:
            return value if not operation and not token[1] else UNKNOWN
        if token[1]:
            return str(len(value))
        if default := _DEFAULT.fullmatch(operation):
            return value or self.substitute(default[2])
        return _transformed(value, operation)


def _transformed(value: str, operation: str) -> str:
    if not operation:
        return value
    if operation in _CASES:
        return _CASES[operation](value)
    if part := re.fullmatch(r":([0-9]{1,6})(?::([0-9]{1,6}))?", operation):
        return value[int(part[1]) :][: int(part[2]) if part[2] else None]
    if swap := re.fullmatch(r"/(/?)([^/#%][^/]*)(?:/(.*))?", operation):
        return value.replace(swap[2], swap[3] or "", -1 if swap[1] else 1)
    if (trim := re.fullmatch(r"(##?|%%?)(.*)", operation)) and len(value) < 1000:
        sizes = range(len(value), -1, -1) if len(trim[1]) == 2 else range(len(value) + 1)
        if trim[1][0] == "#":
            return next((value[size:] for size in sizes if fnmatchcase(value[:size], trim[2])), value)
        ends = (len(value) - size for size in sizes)
        return next((value[:end] for end in ends if fnmatchcase(value[end:], trim[2])), value)
    return UNKNOWN


@memoized
def installation_files(repository: ClusterRepository) -> dict[str, str]:
    """The text of each file that tells the version of Flux, or sets the feature gate."""
    files = (file for file, data in repository.scan.manifests.items() if b"flux" in data or b"StrictPostBuild" in data)
    texts = {file: text_of(repository.context.tree, file) for file in files}
    return {
        file: text
        for file, text in texts.items()
        if "StrictPostBuild" in text or any(each.search(text) for each in (_FLUX, _CONTROLLER, _LENIENT))
    }


@memoized
def is_strict(repository: ClusterRepository) -> bool:
    """Whether an unset variable fails the Kustomization, as it does since Flux 2.9 unless a feature gate is off."""
    text = "\n".join(installation_files(repository).values())
    is_old = any(
        (int(major), int(minor)) < since
        for pattern, since in ((_FLUX, (2, 9)), (_CONTROLLER, (1, 9)))
        for major, minor in pattern.findall(text)
    )
    return "StrictPostBuildSubstitutions=true" in text or not (is_old or _LENIENT.search(text))
