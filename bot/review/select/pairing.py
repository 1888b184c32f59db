"""Match each source at head with itself at base, and choose the pairs to review.

The folders that deploy other folders are built to learn their children. Any other is built if one of its files changed,
or a chart, source or ConfigMap that it uses. A release whose chart, values and post-renderers come out the same is not
rendered, nor is it for another environment's values file.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from bot.config import NAME
from bot.git import Changed
from bot.schedulers import SCHEDULERS
from bot.sources.base import Source
from bot.sources.job_files import JobFile
from bot.support import parallel

Lineage = tuple[str, ...]  # the names of a source's parents, and then its own


class Pair(NamedTuple):
    """A source at base and at head. One of them is None where the change adds or removes it."""

    before: Source | None
    after: Source | None
    lineage: Lineage
    touched: bool  # the change alters what it renders; of one that is gone, that it is known to be gone

    @property
    def source(self) -> Source:
        source = self.after or self.before
        assert source
        return source

    @property
    def is_same(self) -> bool:
        """Whether only the clusters changed, so that head's renders stand for base's too."""
        before, after = self.before, self.after
        return bool(before and after and not self.touched and before.variants() == after.variants())


def pairs_to_review(
    before: Sequence[Source], after: Sequence[Source], changed: Changed, everything: bool
) -> tuple[list[Pair], list[Source]]:
    """The sources that the change alters, and those that it reaches and leaves the same."""
    unchanged = []

    def chosen(old: Sequence[Source], new: Sequence[Source], parents: Lineage) -> list[Pair]:
        pairs, passed = [], []
        for first, second in _matched(old, new):
            touched = _is_reached(first, second, changed)
            if touched and first and second and second.is_copy_of(first, changed):
                unchanged.append(second)
                if second.is_parent() and not everything:  # the change may still reach its children
                    passed.append(Pair(first, second, (*parents, second.name), False))
                touched = False
            if source := second or first:
                pairs.append(Pair(first, second, (*parents, source.name), touched))
        # Job files can share a job's name. Only a review of both can keep their ids apart.
        shared = {each.source.identity for each in pairs if each.touched and _may_share_identity(each)}
        wanted = [
            each
            for each in pairs
            if everything or each.touched or (_may_share_identity(each) and each.source.identity in shared)
        ]
        below = [found for each in passed for found in with_children(each)[1:]]
        return [found for some in parallel.each(with_children, wanted) for found in some] + below

    def with_children(pair: Pair) -> list[Pair]:
        old, new = parallel.each(lambda source: source.children() if source else (), (pair.before, pair.after))
        children = chosen(old, new, pair.lineage) if old or new else []
        if pair.after and any(child.after is None for child in children) and _is_incomplete(pair.after):
            # They are not gone, only out of sight.
            children = [child if child.after else child._replace(touched=False) for child in children]
        return [pair, *children]

    return _rejoined(chosen(before, after, ())), unchanged


def find(sources: Sequence[Source], lineage: Lineage) -> Source | None:
    """The source with that lineage, given those at the top."""
    for depth, name in enumerate(lineage, 1):
        source = next((each for each in sources if each.name == name), None)
        if source is None or depth == len(lineage):
            return source
        sources = source.children()
    return None


def _matched(before: Sequence[Source], after: Sequence[Source]) -> Iterator[tuple[Source | None, Source | None]]:
    old = {source.name: source for source in before}
    twins = {source.name: old.pop(source.name) for source in after if source.name in old}
    moved = {source.identity: source for source in old.values()}
    for source in after:
        twin = twins.get(source.name) or moved.pop(source.identity, None)
        if twin:
            old.pop(twin.name, None)
        yield twin, source
    yield from ((source, None) for source in old.values())


def _may_share_identity(pair: Pair) -> bool:
    return isinstance(pair.source, JobFile)


def _is_reached(before: Source | None, after: Source | None, changed: Changed) -> bool:
    """Whether the change adds or removes the source, or can alter what it renders."""
    return (
        not (before and after)
        or after.is_affected(changed)
        or before.is_affected(changed)
        or (NAME in changed and before.variants() != after.variants())
    )


def _rejoined(pairs: list[Pair]) -> list[Pair]:
    """The pairs, with a source that was renamed or moved to another parent joined to its old self."""
    gone = {pair.before.identity: pair for pair in pairs if pair.before and not pair.after}
    kept = {pair.after.identity for pair in pairs if pair.after}
    contents = cache(_contents)
    result = []
    for pair in (each for each in pairs if each.after):
        source, twin = pair.source, None
        if gone and not pair.before:
            alike = (
                name
                for name, old in gone.items()
                if name not in kept
                and type(old.source) is type(source)
                and contents(old.source) == contents(source) != set()
            )
            twin = gone.pop(source.identity, None) or gone.pop(next(alike, ""), None)
        result.append(pair._replace(before=twin.before) if twin else pair)
    return [*result, *(pair for pair in gone.values() if pair.touched)]


def _contents(source: Source) -> set[object]:
    """A source's workloads and their constraints, which stay the same when it is moved or renamed."""
    return {
        (each.template.rpartition("/")[2], each.key.replace(source.identity, ""), *constraints(each))
        for variant in source.variants()[:1]
        for constraints in [SCHEDULERS[variant.scheduler].constraints]
        for each in source.render(variant).workloads
    }


def _is_incomplete(source: Source) -> bool:
    return any(rendering.failure or rendering.partial for rendering in map(source.render, source.variants()))
