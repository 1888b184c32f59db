"""What rendering a source gives: its manifests, and the values and templates behind them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from bot.model.facts import FileRole, RenderFailure, ValuePath
from bot.model.review import Location, Skip, Values
from bot.placement.workloads import Workload
from bot.support import values


class UnmatchedPatch(NamedTuple):
    """A Kustomize patch or post-renderer that sets placement, and whose target matches no object."""

    target: Mapping[str, Any]
    field: str
    location: Location | None = None


class Rendering(NamedTuple):
    """The output of a source. Beside a failure, it holds what could be rendered in spite of it."""

    workloads: tuple[Workload, ...] = ()
    objects: tuple[tuple[Mapping[str, Any], str], ...] = ()  # those that can hold placement, each with its template
    text: str = ""  # all of the output
    failure: RenderFailure | None = None
    skipped: tuple[Skip, ...] = ()  # what is missing from it
    partial: bool = False  # it stands in for output that could not be had, so it is no evidence that a fault is gone
    unmatched_patches: tuple[UnmatchedPatch, ...] = ()
    is_borrowed: bool = False  # it was made with other values that give the same pods, so the rest may differ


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


@dataclass(frozen=True)
class Templating:
    """The values and templates that a chart is rendered from."""

    layers: tuple[Layer, ...]  # the last one wins
    templates: tuple[Template, ...]
    switches: Mapping[ValuePath, ValuePath]  # a subchart's scope → the value that turns it on
    missing: tuple[ValuePath, ...]  # the scopes of dependencies that could not be had
    digest: str  # of all that decides the output but for the values and the versions
    charts: Mapping[ValuePath, ChartMetadata]  # of the chart and each subchart, by scope

    @cached_property
    def values(self) -> Values:
        return merged(self.layers)
