"""Ask registries about the images that a change may send to a node which is not linux/amd64."""

from collections.abc import Sequence

from bot.model.facts import AnyFacts, Images
from bot.placement.match.platforms import USUAL, by_platform, is_mixed
from bot.placement.match.verdict import Verdict
from bot.placement.pod.constraints import is_made_up
from bot.review.select.sides import Side, Sides
from bot.review.state.binding import bind
from bot.support import parallel
from bot.support.errors import DownloadFailed

_Exposure = dict[tuple[str, str], tuple[tuple[str, ...], set[str]]]  # workload key and cluster → images and platforms


def images_of(before: Sequence[AnyFacts], after: Sequence[AnyFacts], sides: Sides) -> Images:
    """The platforms of the images on both sides, for each workload whose images or platforms the change alters."""
    context = sides.head.context
    if context.options.offline or not any(
        is_mixed(each) for side in (sides.base, sides.head) if side for each in side.kubernetes
    ):
        return Images()
    old, new = _exposure(before, sides.base or sides.head), _exposure(after, sides.head)
    touched = (side[key] for key in new if old.get(key) != new[key] for side in (old, new) if key in side)
    names = sorted(
        {name for images, platforms in touched if platforms - {USUAL} for name in images if not is_made_up(name)}
    )
    from bot.downloads.images import ImageDownloads  # it brings the HTTP client, which few reviews need

    downloads = ImageDownloads(context.options, context.trusted, context.cache)
    platforms, failures = dict[str, tuple[str, ...]](), dict[str, str]()

    def ask(name: str) -> None:
        try:
            platforms[name] = downloads.platforms(name)
        except DownloadFailed as error:
            failures[name] = str(error)

    parallel.each(ask, names)
    return Images(platforms, failures)


def _exposure(variants: Sequence[AnyFacts], side: Side) -> _Exposure:
    found: _Exposure = {}
    for facts in bind(variants, side.clusters, side.changed):
        for workload, verdict in facts.each_verdict():
            if isinstance(verdict, Verdict) and workload.replicas:
                images, platforms = found.get(key := (workload.key, verdict.cluster.name), ((), set()))
                found[key] = (*images, *workload.images), platforms | set(by_platform(verdict))
    return found
