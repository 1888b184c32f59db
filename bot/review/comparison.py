"""One source at base and at head, and the findings between them."""

from collections.abc import Iterator

from bot.config import Config
from bot.experiments.causes.locating import entries_with, locate, overriding_line, workload_line
from bot.experiments.observe import View, observe
from bot.git import Tree
from bot.model.review import Finding, Location, Status
from bot.placement.diff import pair_up
from bot.review import judging
from bot.review.judging import MergedFault
from bot.review.node_counts import node_counts
from bot.review.pairing import Pair
from bot.review.sides import Side, Sides
from bot.rules.base import Clue
from bot.sources.base import Source
from bot.support import parallel


def views_of(source: Source | None, side: Side | None, policy: Config) -> list[View]:
    if source is None or side is None:
        return []
    return observe(source, side.context.tree, policy.portable_labels, judging.muted(policy))


class Comparison:
    def __init__(self, pair: Pair, sides: Sides, policy: Config) -> None:
        self.pair, self.sides, self.policy = pair, sides, policy
        jobs = [(pair.after, sides.head), (pair.before, sides.base)]
        is_same = pair.before and pair.after and not pair.touched and pair.before.variants() == pair.after.variants()
        surveyed = parallel.each(lambda job: views_of(*job, policy), jobs[:1] if is_same else jobs)
        self.before = judging.on_clusters(surveyed[-1], sides.base.clusters) if sides.base else []
        self.after = self.judged_at_head(surveyed[0])
        self.raised_before = self._renamed(judging.raised_in(view.facts for view in self.before))
        self.raised_after = judging.raised_in(view.facts for view in self.after)
        self._benches = {id(view.facts): view.runner for view in self.before + self.after}
        self._line_maps: dict[tuple[str, str], dict[int, int]] = {}

    def judged_at_head(self, views: list[View]) -> list[View]:
        return judging.with_before(judging.on_clusters(views, self.sides.head.clusters), self.before)

    def _renamed(self, raised: dict[judging.Key, MergedFault]) -> dict[judging.Key, MergedFault]:
        """Base's faults under the keys that their workloads have at head."""
        twins = [(each.before, each) for view in self.after if (each := view.facts).before] if raised else []
        names: dict[str, str] = {}
        for before, after in twins:
            if before and before.variant.name == after.variant.name:
                for old, new in pair_up(before.workloads, after.workloads):
                    if old and new:
                        names.setdefault(old.key, new.key)
        return {(rule, names.get(key, key), subject): each for (rule, key, subject), each in raised.items()}

    def findings(self) -> list[tuple[Finding, MergedFault]]:
        """Side by side, since finding a line can take a render."""
        compared = list(judging.compared(self.raised_before, self.raised_after))
        found = parallel.each(lambda each: self._finding(*each), compared)
        return [(finding, raised) for finding, (raised, _) in zip(found, compared, strict=True) if finding]

    def _finding(self, raised: MergedFault, status: Status) -> Finding | None:
        if status is Status.RESOLVED and not self._is_resolved(raised):
            return None
        if status is Status.NEW and self._is_under_old_line(raised):
            status = Status.EXISTING
        source = self.pair.before if status is Status.RESOLVED and self.pair.before else self.pair.source
        finding = raised.finding(self.pair.source.name, source.identity, status, self.policy)
        if finding is None:
            return None
        fault, facts = raised.worst
        if fault.workload and facts and status is not Status.RESOLVED and (raised.clusters or raised.rule.by_line):
            finding = finding._replace(fits=node_counts(fault.workload, facts, self.before, self.after))
        return finding._replace(location=self.location(raised))

    def location(self, raised: MergedFault) -> Location:
        fault, facts = raised.worst
        runner, where, workload = self._benches[id(facts)], fault.where, fault.workload
        if isinstance(where, Location):
            failure = facts.failure_alone if facts and workload is None else None
            return self._changed_line_near(where) if failure and not failure.exact else where
        if workload is None:
            return runner.source.anchor(runner.variant)
        if isinstance(where, Clue):
            if where.text == where.field and (line := overriding_line(runner, workload, where.field)):
                return line
            if match := locate(runner, workload, where.field, where.text, where.near):
                return match.location
            # Values that the config states inline are in no file of the source.
            stated = [at for _, at in entries_with(runner, where.text) if at and at.path == self.policy.path]
            if stated:
                return stated[-1]
        return workload_line(runner, workload)

    def _is_resolved(self, raised: MergedFault) -> bool:
        """Not where head could not be seen as fully as base was, nor where the line stays and only a workload went."""
        at_head = {view.facts.variant.name: view for view in self.after if not view.facts.switch}
        for facts in filter(None, raised.scenes):
            if view := at_head.get(facts.variant.name):
                old, new = self._benches[id(facts)].baseline, view.runner.baseline
                if new.failure or (raised.clusters and view.facts.variant.bound and not view.facts.clusters):
                    return False
                if new.partial > old.partial or len(new.skipped) > len(old.skipped):
                    return False
        workload = raised.worst[0].workload
        remains = workload is not None and any(
            each.key == workload.key for view in self.after for each in view.facts.workloads
        )
        return remains or not any(self._same_line(raised, other) for other in self._siblings(raised, self.raised_after))

    def _is_under_old_line(self, raised: MergedFault) -> bool:
        if raised.key in self.raised_before:
            return False
        # A workload that base had, and that this line did not bind, is newly affected.
        workload, facts = raised.worst[0].workload, raised.worst[1]
        if workload and facts and facts.before and any(each.key == workload.key for each in facts.before.workloads):
            return False
        return any(
            self._same_line(old, raised)
            and raised.severity <= old.severity
            and set(raised.clusters) <= set(old.clusters)
            for old in self._siblings(raised, self.raised_before)
        )

    @staticmethod
    def _siblings(raised: MergedFault, others: dict[judging.Key, MergedFault]) -> Iterator[MergedFault]:
        name, _, subject = raised.key
        return (other for key, other in others.items() if raised.rule.by_line and (key[0], key[2]) == (name, subject))

    def _same_line(self, old: MergedFault, new: MergedFault) -> bool:
        first, second = self.location(old), self.location(new)
        names = [source.name for source in (self.pair.before, self.pair.after) if source]
        if first.path.removeprefix(names[0]) != second.path.removeprefix(names[-1]):
            return False
        return self._kept_lines(first.path, second.path).get(second.line) == first.line

    def _changed_line_near(self, guess: Location) -> Location:
        kept = self._kept_lines(guess.path, guess.path)
        lines = range(1, len(_lines(self.sides.head.context.tree, guess.path)) + 1)
        return guess._replace(line=min(lines, key=lambda line: (line in kept, abs(line - guess.line)), default=1))

    def _kept_lines(self, old_path: str, new_path: str) -> dict[int, int]:
        """Each line at head that base had too → its number there."""
        from difflib import SequenceMatcher

        if (old_path, new_path) not in self._line_maps:
            old = _lines(self.sides.base.context.tree, old_path) if self.sides.base else []
            blocks = SequenceMatcher(None, old, _lines(self.sides.head.context.tree, new_path)).get_matching_blocks()
            self._line_maps[old_path, new_path] = {
                new + step: was + step for was, new, size in blocks for step in range(1, size + 1)
            }
        return self._line_maps[old_path, new_path]


def _lines(tree: Tree, path: str) -> list[bytes]:
    return [line.strip() for line in tree.read(path).splitlines()] if tree.exists(path) else []
