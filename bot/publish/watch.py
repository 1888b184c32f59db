"""The watch: one issue on what cannot run on the default branch.

The issue's text hides the faults that it tells of. So the issue alone says what is new, whoever closed it, and a round
that is killed or repeated leaves nothing half done.
"""

import base64
import contextlib
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bot.forges.base import Forge, Issue, RepoDetails
from bot.model.watch import Round, Traits, WatchedFault
from bot.report.watch import MARKER, TITLE, issue_text
from bot.support import limits
from bot.support.cache import digest
from bot.support.words import code, counted, listed

_HIDDEN = re.compile(r"<!-- placement-faults ([\w=-]+) -->")


class Memory(NamedTuple):
    """What the last round saw."""

    faults: Sequence[WatchedFault] = ()
    nodes: Mapping[str, Traits] = {}

    @classmethod
    def restored(cls, text: str | bytes | None) -> "Memory":
        faults, nodes, *_ = json.loads(text) if text else cls()
        return cls([WatchedFault(*each[: len(WatchedFault._fields)]) for each in faults], nodes)


async def keep_issue(
    forge: Forge, repo: RepoDetails, seen: Round, last: Memory, now: int, reboot_seconds: float
) -> tuple[Memory, list[WatchedFault]]:
    """Bring the issue up to date. Returns what to remember, and the faults that wait for another round.

    A fault is told once two rounds in a row have seen it; on a live cluster, rounds that are `reboot_seconds` apart.
    """
    issue = await _the_issue(forge)
    told = {each.key: each for each in (_hidden_in(issue.body) if issue else ())}
    known = {each.key: each for each in last.faults} | told
    present = {each.key: known.get(each.key, each)._replace(gaps=each.gaps) for each in _faults_of(seen, last, now)}
    waiting = [
        each
        for key, each in present.items()
        if key not in told and (key not in known or (each.cluster in seen.live and now - each.since < reboot_seconds))
    ]
    unseen = [each for key, each in told.items() if key not in present and _is_out_of_sight(each, seen)]
    faults = [each for each in present.values() if each not in waiting][: limits.WATCHED_FAULTS]
    file_url = partial(forge.file_url, repo, seen.review.head)
    hidden = f"<!-- placement-faults {_packed([*faults, *unseen])} -->"
    body = f"{issue_text(seen, faults, unseen, forge.comment_limit - len(hidden), file_url)}\n{hidden}"
    if issue:
        is_news = any(each.key not in told for each in faults)
        await _edit(forge, issue, bool(faults or unseen) and (issue.open or is_news), body)
    elif faults:
        await forge.add_issue(TITLE, body)
    nodes = {name: traits for name, traits in last.nodes.items() if name in seen.unread}
    return Memory(list(present.values()), {**nodes, **seen.nodes}), waiting


async def end_watch(forge: Forge) -> None:
    if issue := await _the_issue(forge):
        await _edit(forge, issue, False, f"{MARKER}\nThe default branch is no longer watched.")


async def _the_issue(forge: Forge) -> Issue | None:
    issues = sorted(each for each in await forge.own_issues() if each.body.startswith(MARKER))
    # A post whose answer was lost can land after the retry has looked for it.
    for extra in issues[1:]:
        await _edit(forge, extra, False, f"This is a duplicate of #{issues[0].number}.")
    return issues[0] if issues else None


async def _edit(forge: Forge, issue: Issue, is_open: bool, body: str) -> None:
    if (wanted := Issue(issue.number, is_open, body)) != issue:
        await forge.edit_issue(wanted)


def _faults_of(seen: Round, last: Memory, now: int) -> Iterator[WatchedFault]:
    """Each fault of the round, as if it began now."""
    changes = {
        name: list(_changes(last.nodes[name], nodes, name in seen.private))
        for name, nodes in seen.nodes.items()
        if name in last.nodes
    }
    for finding, cluster in seen.trouble:
        what = finding.workload or finding.subject or finding.source
        # In a cluster that scales, many nodes change between two rounds. What the finding names comes first.
        ranked = sorted(changes.get(cluster, ()), key=lambda each: each[0] not in finding.message)
        told = [sentence for _, sentence in ranked[: limits.WATCHED_CHANGES]]
        gaps = sorted(_gaps_of(finding.source, seen))
        yield WatchedFault(finding.fingerprint, cluster, finding.source, what, now, seen.review.head[:12], told, gaps)


def _changes(before: Traits, after: Traits, is_private: bool) -> Iterator[tuple[str, str]]:
    """Each change to the nodes: the word by which a finding would name it, and a sentence."""
    nodes = defaultdict[tuple[str, str], list[str]](list)
    for name in sorted({*before, *after}):
        if name not in before or name not in after:
            nodes["left the cluster" if name in before else "joined the cluster", ""].append(name)
            continue
        for verb, traits in (("lost", {*before[name]} - {*after[name]}), ("got", {*after[name]} - {*before[name]})):
            for kind, _, value in (each.partition(" ") for each in sorted(traits)):
                nodes[f"{verb} a {kind}" if is_private else f"{verb} the {kind} {code(value)}", value].append(name)
    for (clause, value), names in nodes.items():
        who = counted(len(names), "node") if is_private else listed(map(code, names))
        yield re.split("[=:]", value)[0] or names[0], f"{who} {clause}"


def _is_out_of_sight(fault: WatchedFault, seen: Round) -> bool:
    """Whether this round could not have seen the fault. A source that is missing may be the child of a broken one."""
    review = seen.review
    # A gap through which the fault was seen does not hide it, and may last for good.
    has_new_gap = not _gaps_of(fault.source, seen) <= set(fault.gaps)
    broken = {each.source for each in review.findings if each.rule == "render-failed"}
    down = any(each.host_down for each in review.skipped)
    is_orphan = fault.source not in review.sources and bool(broken or down)
    return fault.cluster in seen.unread or has_new_gap or fault.source in broken or is_orphan


def _gaps_of(source: str, seen: Round) -> set[str]:
    return {digest(each.reason)[:6] for each in seen.review.unchecked if each.source == source}


def _packed(faults: Sequence[WatchedFault]) -> str:
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(Memory(faults)).encode())).decode()


def _hidden_in(body: str) -> Sequence[WatchedFault]:
    """The faults that an issue tells of. A maintainer may have edited it, and then each is new."""
    with contextlib.suppress(ValueError, TypeError, zlib.error):
        if found := _HIDDEN.search(body):
            return Memory.restored(
                zlib.decompressobj().decompress(base64.urlsafe_b64decode(found[1]), limits.MIB)
            ).faults
    return ()
