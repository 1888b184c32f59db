"""A source's variants, and what rendering one gives: its manifests, and the values and templates behind them."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Generic, NamedTuple

from typing_extensions import TypeVar

from bot.model.review import Location, Skip, Values
from bot.placement import KUBERNETES
from bot.placement.pod.workloads import Workload
from bot.scheduling import BaseWorkload
from bot.support import values
from bot.support.words import code

W = TypeVar("W", bound=BaseWorkload, default=Workload, covariant=True)
ValuePath = tuple[str | int, ...]
Patch = Mapping[str, bytes]  # repository path → its new content


class Variant(NamedTuple):
    """A source with one list of values files."""

    name: str  # it pairs the variant with itself on the other side. Empty for the only one of a deployed source
    files: tuple[str, ...] = ()  # repository paths, the last one winning
    inline: Values = MappingProxyType({})
    bound: bool = False  # meant for one cluster, so that cluster's own labels are intended
    cluster: str | None = None  # which one; it need not be listed
    expected: bool = False  # it must render: the config names it
    scheduler: str = KUBERNETES  # the one that places its workloads

    def __hash__(self) -> int:
        return hash((self.name, self.files))

    @property
    def phrase(self) -> str:
        """What names it after a verb, such as " with `values-staging.yaml`"."""
        return self.name and f" {'for' if self.name == self.cluster else 'with'} {code(self.name)}"


class FileRole(StrEnum):
    """What kind of file something is written in."""

    TEMPLATE = "template"
    DEFAULTS = "defaults"  # a chart's or subchart's values.yaml
    TEST = "test"  # a ci/ file
    OVERRIDE = "override"  # any other values, patch or manifest


class RenderFailure(NamedTuple):
    """Why a variant does not render."""

    message: str
    location: Location | None = None
    exact: bool = True  # False: the line is one of the output, so the cause is only near it
    certain: bool = True  # False: it may be down to a dependency that could not be had
    is_syntax: bool = False  # a file does not parse or is refused, so no values can make it render
    slip: str = ""  # a clause on what is wrong with that line, where the message names a later one


class UnmatchedPatch(NamedTuple):
    """A Kustomize patch or post-renderer that sets placement, and whose target matches no object."""

    target: Mapping[str, Any]
    field: str
    location: Location | None = None


class Rendering(NamedTuple, Generic[W]):
    """The output of a source. Beside a failure, it holds what could be rendered in spite of it."""

    workloads: tuple[W, ...] = ()
    objects: tuple[tuple[Mapping[str, Any], str], ...] = ()  # those that can hold placement, each with its template
    text: str = ""  # all of the output
    failure: RenderFailure | None = None
    skipped: tuple[Skip, ...] = ()  # what is missing from it
    partial: bool = False  # it stands in for output that could not be had, so it is no evidence that a fault is gone
    unmatched_patches: tuple[UnmatchedPatch, ...] = ()
    assumed: frozenset[str] = frozenset()  # defaults in it of variables that an optional Secret or ConfigMap may set
    is_borrowed: bool = False  # it was made with other values that give the same pods, so the rest may differ
    is_volatile: bool = False  # it holds a download that is not pinned, and so can change while no file does


class Layer(NamedTuple):
    """One of the sets of values that Helm merges."""

    role: FileRole
    data: Values  # as seen from the top chart, so a subchart's defaults sit under its name
    locate: Callable[[ValuePath], Location | None]
    file: str | None = None  # the repository file that holds just these values, if there is one
    scope: ValuePath = ()  # of a subchart's defaults
    swallowed: bool = False  # its nulls are written in the repository and never reach Helm


def merged(layers: Iterable[object]) -> dict[str, Any]:
    """The values that Helm gets from the layers among these."""
    return values.merge(*(each.data for each in layers if isinstance(each, Layer) and not each.swallowed))


class Template(NamedTuple):
    name: str  # as the renderer names it, such as app/charts/db/templates/pod.yaml
    text: str
    file: str | None  # its path in the repository, if it has one
    scope: ValuePath = ()  # where its `.Values` sit in the top chart's


class ChartMetadata(NamedTuple):
    versions: tuple[str, ...]  # the chart's and its app's
    schema: bytes  # values.schema.json, or nothing


class Templating(NamedTuple):
    """The values and templates that a chart is rendered from."""

    layers: tuple[Layer, ...]  # the last one wins
    templates: tuple[Template, ...]
    switches: Mapping[ValuePath, ValuePath]  # a subchart's scope → the value that turns it on
    missing: tuple[ValuePath, ...]  # the scopes of dependencies that could not be had
    digest: str  # of all that decides the output but for the values and the versions
    charts: Mapping[ValuePath, ChartMetadata]  # of the chart and each subchart, by scope
    values: Values  # the layers, merged
