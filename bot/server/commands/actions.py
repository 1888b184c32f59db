"""What each command does. It returns its part of the reply, which may be empty."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from bot.model.review import Status
from bot.report.markdown import MARKER, explanation, render, summary, trial
from bot.review import explain, try_values
from bot.server.commands.access import AccessLevel
from bot.server.commands.overrides import values_of
from bot.server.commands.parser import Command
from bot.server.pulls import Pull
from bot.support import yamlio
from bot.support.words import nearest


@dataclass
class Turn:
    """The commands of one comment. The summary and the status are brought up to date once, after the last."""

    pull: Pull
    limit: int  # for each command's part
    republish: bool = False
    fresh: bool = False
    acknowledged: bool = False


class Action(NamedTuple):
    run: Callable[[Turn, Command], Awaitable[str]]
    needs: AccessLevel
    renders: bool = True  # so it waits for /ok-to-test


def reply(kind: str, **context: object) -> str:
    return render("server/reply.md.j2", kind=kind, **context)


async def _help(turn: Turn, command: Command) -> str:
    return render("server/help.md.j2")


async def _recheck(turn: Turn, command: Command) -> str:
    turn.republish = turn.fresh = True
    return ""


async def _explain(turn: Turn, command: Command) -> str:
    target = command.argument.strip("` ")
    if not target:
        return reply("usage", name="explain")
    (worker, path, _, options), base = await turn.pull.checkout()
    explanations = await worker.call(explain, path, base, turn.pull.pull.head, target, options)
    return await asyncio.to_thread(explanation, explanations, turn.limit)


async def _ack(turn: Turn, command: Command) -> str:
    if len(words := command.argument.split(maxsplit=1)) < 2:
        return reply("usage", name="ack")
    wanted, reason = _id(words[0]), words[1][:500]
    findings = {each.id: each for each in (await turn.pull.review()).with_status(Status.NEW)}
    if wanted not in findings:
        return reply("no-finding", wanted=wanted, ids=list(findings))
    finding, space = findings[wanted], turn.pull.space
    await space.store.acknowledge(space.job, wanted, reason, finding.severity, finding.clusters)
    turn.republish = turn.acknowledged = True
    # An entry without a workload would silence the rule for the whole source.
    scope = {"source": finding.source, "workload": finding.workload} if finding.workload else {"id": finding.id}
    entry = yamlio.dump({"ignore": [{"rule": finding.rule, **scope, "reason": reason}]})
    return reply("acknowledged", finding=finding, entry=entry)


async def _unack(turn: Turn, command: Command) -> str:
    if not command.argument:
        return reply("usage", name="unack")
    wanted, space = _id(command.argument.split()[0]), turn.pull.space
    if not await space.store.was_acknowledged(space.job, wanted):
        return reply("not-acknowledged", wanted=wanted)
    await space.store.acknowledge(space.job, wanted, None)
    turn.republish = True
    return reply("withdrawn", wanted=wanted)


async def _try(turn: Turn, command: Command) -> str:
    values = await asyncio.to_thread(values_of, command)
    if not values:
        return reply("usage", name="try")
    (worker, path, _, options), base = await turn.pull.checkout()
    result = await worker.call(try_values, path, turn.pull.pull.head, values, options, base)
    return await asyncio.to_thread(trial, result, turn.limit)


async def _audit(turn: Turn, command: Command) -> str:
    body = await asyncio.to_thread(summary, await turn.pull.audit(), limit=turn.limit, commands=False)
    return body.removeprefix(MARKER)  # or it would be taken for the summary


async def _ok_to_test(turn: Turn, command: Command) -> str:
    if turn.pull.held:
        await turn.pull.allow(turn.pull.space.job.login)
    elif turn.pull.is_settled:
        return ""  # other bots listen to the same words, so this is no mistake to point out
    turn.republish = True
    return ""


ACTIONS = {
    "help": Action(_help, AccessLevel.AUTHOR, renders=False),
    "recheck": Action(_recheck, AccessLevel.AUTHOR),
    "explain": Action(_explain, AccessLevel.AUTHOR),
    "ack": Action(_ack, AccessLevel.MAINTAINER),
    "unack": Action(_unack, AccessLevel.MAINTAINER),
    "try": Action(_try, AccessLevel.MAINTAINER),
    "audit": Action(_audit, AccessLevel.MAINTAINER),
    "ok-to-test": Action(_ok_to_test, AccessLevel.MAINTAINER, renders=False),
}


def action_for(command: Command) -> Action:
    return ACTIONS.get(command.name, Action(_mistyped, AccessLevel.AUTHOR, renders=False))


async def _mistyped(turn: Turn, command: Command) -> str:
    return reply("mistyped", typed=command.name, guess=nearest(command.name[:40], ACTIONS, 0.5))


def _id(word: str) -> str:
    return word.strip("`:,").lower()
