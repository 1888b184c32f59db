"""What each command does. It returns its part of the reply, which may be empty."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from bot.model.explanation import Explanation
from bot.model.review import Review, Status
from bot.report.markdown import audit_reply, explanation, trial
from bot.report.rendering import render
from bot.review import explain, nearest_workload, try_values
from bot.server.commands.access import AccessLevel
from bot.server.commands.fixing import fix
from bot.server.commands.ids import FILLER_WORDS, leading_ids
from bot.server.commands.overrides import values_of
from bot.server.commands.parser import Command
from bot.server.commands.turn import Turn, reply
from bot.support import yamlio
from bot.support.words import nearest

_TARGETS = 5  # of one `explain`


class Action(NamedTuple):
    run: Callable[[Turn, Command], Awaitable[str]]
    needs: AccessLevel
    renders: bool = True  # so it waits for /ok-to-test


async def _help(turn: Turn, command: Command) -> str:
    return render("server/help.md.j2")


async def _recheck(turn: Turn, command: Command) -> str:
    turn.republish = turn.recheck = True
    return ""


async def _explain(turn: Turn, command: Command) -> str:
    words = (each.strip("`.?!:()") for each in re.split(r"[\s,;]+", command.argument.lower()))
    targets = list(dict.fromkeys(each for each in words if each and each not in FILLER_WORDS))[:_TARGETS]
    if not targets:
        return reply("usage", name="explain")
    (worker, path, _, options), base = await turn.pull.checkout()
    head, explanations, parts = turn.pull.pull.head, list[Explanation](), []
    for target in targets:
        if found := await worker.call(explain, path, base, head, target, options):
            explanations += [each for each in found if each not in explanations]
            continue
        ids = [each.id for each in (await turn.pull.review()).findings]
        guess = nearest(target[:40], ids) or await worker.call(
            nearest_workload, path, base, head, target[:200], options
        )
        parts.append(reply("no-workload", typed=target, guess=guess))
    if explanations:
        room = turn.limit - len("".join(parts).encode())
        parts.insert(0, await asyncio.to_thread(explanation, explanations, room, turn.pull.file_url))
    return "\n".join(parts)


async def _ack(turn: Turn, command: Command) -> str:
    if not command.argument:
        return reply("usage", name="ack")
    findings = {each.id: each for each in (await turn.pull.review()).with_status(Status.NEW)}
    ids, reason = leading_ids(command.argument, findings)
    if not (ids and (reason := (reason or command.text_below)[:500])):
        return reply("usage", name="ack")
    if unknown := [each for each in ids if each not in findings]:
        return reply("no-finding", wanted=unknown, ids=list(findings))
    space = turn.pull.space
    for finding in (findings[each] for each in ids):
        await space.store.acknowledge(
            space.job, finding.fingerprint, reason, finding.severity, finding.clusters, finding.id
        )
    turn.republish = turn.acknowledged = True
    return reply("acknowledged", findings=[findings[each] for each in ids], file_url=turn.pull.file_url)


async def _unack(turn: Turn, command: Command) -> str:
    space = turn.pull.space
    acknowledged = list((await space.store.acknowledged_ids(space.job)).items())
    ids, _ = leading_ids(command.argument, [id for _, id in acknowledged])
    if not ids:
        return reply("usage", name="unack")
    if acknowledged and not {id for _, id in acknowledged}.issuperset(ids):  # an id may have grown or shrunk since
        findings = (await turn.pull.review()).findings
        stored = await space.store.acknowledged_ids(space.job)
        acknowledged += [(each.fingerprint, each.id) for each in findings if each.fingerprint in stored]
    withdrawn = [each for each in ids if each in [id for _, id in acknowledged]]
    for fingerprint, id in acknowledged:
        if id in withdrawn:
            await space.store.acknowledge(space.job, fingerprint, None, id=id)
            turn.republish = True
    return reply("withdrawn", withdrawn=withdrawn, unknown=[each for each in ids if each not in withdrawn])


def after_acknowledging(review: Review, is_head: bool) -> str:
    """The end of a reply to `ack`: one `ignore` block for all that is acknowledged, and what still fails."""
    entries = []
    for each in review.findings:
        # An entry without a workload would silence the rule for the whole source.
        scope = {"source": each.source, "workload": each.workload} if each.workload else {"id": each.id}
        entry = each.acknowledged and {"rule": each.rule, **scope, "reason": each.acknowledged.reason}
        if entry and entry not in entries:
            entries.append(entry)
    block = yamlio.dump({"ignore": entries}) if entries else ""
    return reply("after-ack", block=block, failing=[each.id for each in review.failing if is_head])


async def _try(turn: Turn, command: Command) -> str:
    values = await asyncio.to_thread(values_of, command)
    if not values:
        return reply("usage", name="try")
    (worker, path, _, options), base = await turn.pull.checkout()
    result = await worker.call(try_values, path, turn.pull.pull.head, values, options, base)
    return await asyncio.to_thread(trial, result, turn.limit, turn.pull.file_url)


async def _audit(turn: Turn, command: Command) -> str:
    return await asyncio.to_thread(audit_reply, await turn.pull.audit(), turn.limit, turn.pull.file_url)


async def _ok_to_test(turn: Turn, command: Command) -> str:
    if await turn.pull.is_held():
        await turn.pull.allow(turn.pull.space.job.login)
    elif await turn.pull.is_settled():
        return ""  # other bots listen to the same words, so this is no mistake to point out
    turn.republish = True
    return ""


ACTIONS = {
    "help": Action(_help, AccessLevel.AUTHOR, renders=False),
    "recheck": Action(_recheck, AccessLevel.AUTHOR),
    "explain": Action(_explain, AccessLevel.AUTHOR),
    "fix": Action(fix, AccessLevel.AUTHOR),
    "ack": Action(_ack, AccessLevel.MAINTAINER),
    "unack": Action(_unack, AccessLevel.MAINTAINER),
    "try": Action(_try, AccessLevel.MAINTAINER),
    "audit": Action(_audit, AccessLevel.MAINTAINER),
    "ok-to-test": Action(_ok_to_test, AccessLevel.MAINTAINER, renders=False),
}
_ALIASES = {"retest": "recheck", "rerun": "recheck"}


def action_for(command: Command) -> Action:
    return ACTIONS.get(_ALIASES.get(command.name, command.name), Action(_mistyped, AccessLevel.AUTHOR, renders=False))


async def _mistyped(turn: Turn, command: Command) -> str:
    return reply("mistyped", typed=command.name, guess=nearest(command.name[:40], ACTIONS, 0.5))
