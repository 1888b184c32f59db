"""The config as frozen values."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.git.tree import glob_matches
from bot.model.review import Severity

NAME = ".placement.yaml"
PRESETS = ("eks", "eks-auto", "gke", "gke-autopilot", "aks", "k3s", "kind", "talos")
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class VariantConfig(NamedTuple):
    files: tuple[str, ...] = ()  # relative to the chart
    inline: Mapping[str, Any] = _NOTHING
    cluster: str | None = None
    line: int = 1
    each: str = ""  # a glob, relative to the chart: one variant for each file, on top of `files`


class ChartConfig(NamedTuple):
    path: str  # or a glob
    portable: bool = True
    base_values: tuple[str, ...] = ()
    values: tuple[VariantConfig, ...] | None = None  # None: discover them
    line: int = 1


class ClusterConfig(NamedTuple):
    name: str
    home: bool = False
    nodes: tuple[str, ...] = ()  # paths or globs
    pools: tuple[str, ...] = ()
    preset: str | None = None
    inventory: str | None = None  # the name of one that is kept on the server
    paths: tuple[str, ...] = ()
    keep_off: Mapping[str, str] = _NOTHING
    partial: bool = False  # it has more nodes than its inventory lists
    line: int = 1


class JobConfig(NamedTuple):
    """An entry of `nomad`: the variables of some job files."""

    path: str  # a file, a folder or a glob
    var_files: tuple[str, ...] = ()
    vars: Mapping[str, Any] = _NOTHING
    cluster: str | None = None  # None: on every cluster
    lines: tuple[tuple[str, int], ...] = ()  # of each name in `vars`


class Ignore(NamedTuple):
    """An `ignore` entry: it silences findings that match all its fields. `source` and `workload` may be globs."""

    reason: str
    rule: str | None = None
    source: str | None = None
    workload: str | None = None
    id: str | None = None


class Config(NamedTuple):
    path: str = NAME
    charts: tuple[ChartConfig, ...] | None = None  # None: every chart
    clusters: tuple[ClusterConfig, ...] = ()
    portable_labels: tuple[str, ...] = ()
    rules: Mapping[str, Severity | None] = _NOTHING  # None: off
    ignore: tuple[Ignore, ...] = ()
    fail_on: Severity | None = Severity.ERROR  # None: never
    on_unchecked: str = "warn"
    push: tuple[str, ...] = ()
    forks: str = "review"
    drafts: str = "review"
    rule_mentions: tuple[tuple[str, int], ...] = ()  # each rule name with its line, for the rules layer to check
    nomad: tuple[JobConfig, ...] = ()
    watch: bool = False

    @property
    def home(self) -> str | None:
        """The cluster marked as home, or the only one."""
        marked = [each.name for each in self.clusters if each.home or len(self.clusters) == 1]
        return marked[0] if marked else None

    def chart(self, directory: str) -> ChartConfig | None:
        """The chart's entry: the one that names it, else the first matching glob. None if it is not reviewed."""
        if self.charts is None:
            return ChartConfig(directory)
        exact = (each for each in self.charts if each.path == directory)
        return next(exact, None) or next((each for each in self.charts if glob_matches(each.path, directory)), None)
