"""Every kind of source."""

from collections.abc import Callable, Iterable

from bot.render.context import Context
from bot.sources import charts
from bot.sources.base import Source
from bot.sources.gitops.scan import scan_manifests


def _cluster_repository(context: Context) -> Iterable[Source]:
    """Kustomize, Flux and Argo CD deploy each other, so they are found together, and imported only where used."""
    found = scan_manifests(context.tree)
    if not (found.kustomizations or found.declarations):
        return ()

    from bot.sources import argo, flux
    from bot.sources.gitops.roots import discover

    return discover(context, found, {**flux.MAKERS, **argo.MAKERS})


KINDS: tuple[Callable[[Context], Iterable[Source]], ...] = (charts.discover, _cluster_repository)


def discover(context: Context) -> list[Source]:
    """The sources of one side. Cheap: nothing is rendered until a source is asked to."""
    return [source for kind in KINDS for source in kind(context)]
