"""The interface that every kind of source implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bot.git import Changed
from bot.model.rendering import FileRole, Patch, Rendering, Templating, Variant
from bot.model.review import Location, Values
from bot.scheduling import BaseWorkload
from bot.support.cache import Cache


class FormerSource(NamedTuple):
    """The chart under which release 0.2 reported the findings of a source. Its `ignore` entries still hold."""

    name: str
    identity: str
    release: str  # the source's name for what the chart's own render calls `release-name`


class Source(ABC):
    """Something that renders to manifests."""

    name: str  # as findings name it; unique on its side
    identity: str  # what stays the same when its files move; part of a finding's id
    adds_to_state = True  # what it deploys can decide where the workloads of other sources fit
    cache: Cache | None = None  # where to keep the analysis of its templates

    @abstractmethod
    def is_affected(self, changed: Changed) -> bool:
        """Whether those changes can alter what it, or one of its children, renders."""

    def fingerprint(self, changed: Changed) -> object:
        """Its inputs, or None. Where both sides give equal ones, it renders the same."""
        return None

    def is_copy_of(self, earlier: "Source", changed: Changed) -> bool:
        """Whether it renders the same as that source at base."""
        inputs = self.fingerprint(changed)
        return inputs is not None and inputs == earlier.fingerprint(changed)

    def former(self) -> FormerSource | None:
        return None

    def is_parent(self) -> bool:
        """Whether it may deploy more folders or charts of the repository. Nothing is built to tell."""
        return False

    def children(self) -> Sequence["Source"]:
        """The sources that only rendering this one reveals."""
        return ()

    @abstractmethod
    def variants(self) -> Sequence[Variant]: ...

    def alternatives(self, variant: Variant, working: Sequence[Variant]) -> Iterable[Variant]:
        """Other ways to render a variant that fails as it is. Each keeps its name."""
        return ()

    @abstractmethod
    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering[Any]:
        """Render with `overrides` on top of its values, and with `patch` applied to the repository. Never raises."""

    @abstractmethod
    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        """The repository files whose text can end up in the output. Of two that set a field, the later wins."""

    def files_read(self, variant: Variant) -> Collection[str]:
        """Every repository file that can alter the variant's render. It may name more, and some that do not exist."""
        return self.files(variant)

    def files_reviewed(self, variant: Variant) -> Collection[str]:
        """The repository files that a review of the variant covers. A changed file that none covers is named."""
        return self.files(variant)

    def files_left_out(self) -> Collection[str]:
        """The manifests that it lists and that are missing from its output, since it could not be built whole."""
        return ()

    def templating(self, variant: Variant) -> Templating | None:
        """The values and templates behind a variant. None where there are no values to experiment with."""
        return None

    @abstractmethod
    def anchor(self, variant: Variant) -> Location:
        """The line to show for a cause that is in no file of the repository, such as a chart's version."""

    def anchor_of(self, variant: Variant, template: str) -> Location:
        """The line to show for what one template of a packaged chart renders."""
        return self.anchor(variant)

    def line_of(
        self, variant: Variant, workload: BaseWorkload, field: str, text: str, near: str = ""
    ) -> Location | None:
        """The line with `text` that feeds a field of the workload, where the source knows without an experiment."""
        return None

    def namespace_of(self, stated: str) -> str:
        """The namespace of a rendered object that states this one, or none. Empty where it is not known."""
        return stated

    def experiment_cache(self, variant: Variant) -> Cache | None:
        """Where to keep the renders of experiments, if nothing but its templating decides the output."""
        return None

    def drop_caches(self) -> None:  # noqa: B027
        """Free what was kept to render it quickly. It stays usable."""

    def owns_defaults(self) -> bool:
        """Whether faults in its chart's values.yaml are its own, and not only those in the values that it sets."""
        return False

    def is_portable(self) -> bool:
        """Whether strangers install it, as opposed to it being tied to a cluster."""
        return False
