"""Answer a comment with one reply. Hidden markers in the replies say what was answered and who was refused."""

import asyncio
import contextlib
import hashlib
import logging

from bot.forges.base import ForgeDown, Refused
from bot.publish.statuses import cause_of
from bot.server.commands.access import access_level_of
from bot.server.commands.actions import Turn, action_for, reply
from bot.server.commands.parser import Command, parse
from bot.server.pulls import open_pull
from bot.server.workspace import Workspace
from bot.support import limits

log = logging.getLogger(__name__)

_ROOM_FOR_MARKERS = 1000


async def answer_comment(space: Workspace) -> None:
    job, forge = space.job, space.forge
    commands = list(dict.fromkeys(await asyncio.to_thread(parse, job.body)))
    if not commands or await forge.is_self(job.login):
        return
    earlier = await space.store.earlier_commands(job, len(commands))
    if earlier > limits.COMMANDS_PER_MINUTE:  # the comment that crossed the limit was told so
        log.warning("ignoring %s, who is over the limit on commands", job.login)
        return
    pull = await open_pull(space)
    if pull is None:
        return
    answered = f"<!-- placement-reply {job.comment} -->"
    refused = f"<!-- placement-refused {hashlib.sha256(job.login.lower().encode()).hexdigest()[:12]} -->"
    said = "".join(each.body for each in await forge.own_comments(job.number))
    if answered in said:
        return
    level = await access_level_of(job, forge, pull.pull)
    allowed = [each for each in commands if level >= action_for(each).needs]
    too_many = bool(allowed) and earlier + len(commands) > limits.COMMANDS_PER_MINUTE
    log.info("%s (%s) gives %s", job.login, level.name.lower(), ", ".join(each.name[:20] for each in commands[:20]))
    with contextlib.suppress(Refused):  # the comment may be gone
        await forge.react(job.comment, "eyes" if allowed and not too_many else "confused")

    parts = []
    if too_many:
        parts.append(reply("too-many", limit=limits.COMMANDS_PER_MINUTE))
    elif allowed:
        turn = Turn(pull, (forge.comment_limit - _ROOM_FOR_MARKERS) // len(allowed))
        parts += [await _run(turn, each) for each in allowed]
        if turn.republish:
            await pull.settle(fresh=turn.fresh)
        if turn.acknowledged and (failing := (await pull.review()).failing):
            parts.append(reply("still-failing", ids=[each.id for each in failing]))
    if len(allowed) < len(commands) and refused not in said:
        parts.append(f"{refused}\n{reply('refused', login=job.login)}")
    if text := "\n\n".join(dict.fromkeys(each.strip() for each in parts if each)):
        await forge.add_comment(job.number, f"{answered}\n{text}")


async def _run(turn: Turn, command: Command) -> str:
    action = action_for(command)
    if action.renders and turn.pull.held:
        return reply("held")
    try:
        return await action.run(turn, command)
    except ForgeDown:
        raise
    except Exception as error:
        return reply("failed", name=command.name, cause=cause_of(error))
