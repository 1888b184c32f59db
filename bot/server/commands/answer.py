"""Answer a comment with one reply. Hidden markers in the replies say what was answered and who was refused."""

import asyncio
import contextlib
import hashlib
import logging

from bot.forges.base import Comment, Forge, ForgeDown, PullRequest, Refused
from bot.forges.jobs import command_text
from bot.publish.statuses import cause_of, is_machine_fault
from bot.server.commands.access import access_level_of
from bot.server.commands.actions import action_for, after_acknowledging
from bot.server.commands.parser import Command, parse
from bot.server.commands.turn import Turn, reply
from bot.server.settling import open_pull, settle
from bot.server.workspace import Workspace
from bot.support import limits

log = logging.getLogger(__name__)

_ROOM_FOR_MORE = 20_000  # for the markers, and for what follows the commands' own parts


async def commands_in(body: str, forge: Forge) -> list[Command]:
    """A comment's commands, each once. A line that starts with a mention is one only if it mentions the bot."""
    return [
        each
        for each in dict.fromkeys(await asyncio.to_thread(parse, body))
        if not each.mention or await forge.is_self(each.mention) or await forge.is_self(f"{each.mention}[bot]")
    ]


async def answer_comment(space: Workspace) -> None:
    """Obey a comment once, as the forge has it. The delivery only says where to look."""
    job = space.job
    if await space.store.has_answered(job) or not await commands_in(job.body, space.forge):
        return
    comment = await space.forge.comment(job.number, job.comment, inline=bool(job.thread))
    if comment is None or comment.author != job.login:
        log.warning("the forge has no such comment by %s in this pull request", job.login)
    elif job.received - comment.created > limits.JOB_HISTORY_DAYS * 86_400:
        log.warning("the comment is too old to tell whether it was answered")
    elif not comment.by_bot and not await space.forge.is_self(comment.author):
        # From here on the comment's own time orders it among others, so a replay undoes nothing that came later.
        space.job = job._replace(received=comment.created, thread=comment.thread)
        await _answer(space, comment)
        await space.store.mark_answered(job)


async def _answer(space: Workspace, comment: Comment) -> None:
    job, forge, text = space.job, space.forge, command_text(comment.body)
    commands = await commands_in(text, forge)
    if not commands:
        return
    is_edited = comment.edited or text != job.body  # the forge's clock counts seconds, and an edit may be quicker
    earlier = await space.store.earlier_commands(job, len(commands))
    if earlier > limits.COMMANDS_PER_MINUTE:  # the comment that crossed the limit was told so
        log.warning("ignoring %s, who is over the limit on commands", job.login)
        return
    pull = await open_pull(space)
    request = pull.pull if pull else await _closed_pull(space)
    if request is None:
        return
    answered = f"<!-- placement-reply {job.comment} -->"
    refused = f"<!-- placement-refused {hashlib.sha256(job.login.lower().encode()).hexdigest()[:12]} -->"
    said = "".join([each.body for each in await forge.comments(job.number) if await forge.is_self(each.author)])
    if answered in said:
        return
    level, is_certain = await access_level_of(job, forge, request)
    allowed = [each for each in commands if level >= action_for(each).needs]
    # For `fix`, the level decides between a commit and a patch to paste.
    needs_proof = len(allowed) < len(commands) or any(each.name == "fix" for each in commands)
    must_repeat = is_edited or (needs_proof and not is_certain)
    too_many = bool(allowed) and earlier + len(commands) > limits.COMMANDS_PER_MINUTE
    log.info("%s (%s) gives %s", job.login, level.name.lower(), ", ".join(each.name[:20] for each in commands[:20]))
    with contextlib.suppress(Refused):  # the comment may be gone
        reaction = "eyes" if pull and allowed and not (too_many or must_repeat) else "confused"
        await forge.react(job.comment, reaction, inline=bool(job.thread))

    parts = []
    if pull is None:
        parts += [reply("closed")] if allowed else []
    elif must_repeat:
        parts.append(reply("repeat", login=job.login, edited=is_edited))
    elif too_many:
        parts.append(reply("too-many", limit=limits.COMMANDS_PER_MINUTE))
    elif allowed:
        parts += await _obey(Turn(pull, level, (forge.comment_limit - _ROOM_FOR_MORE) // len(allowed)), allowed)
    if len(allowed) < len(commands) and refused not in said and pull and not must_repeat:
        parts.append(f"{refused}\n{reply('refused', login=job.login)}")
    if answer := "\n\n".join(dict.fromkeys(each.strip() for each in parts if each.strip())):
        await forge.add_comment(job.number, f"{answered}\n{answer}", job.thread)


async def _closed_pull(space: Workspace) -> PullRequest | None:
    """The job's pull request, if being closed is all that keeps the bot from it."""
    pull = await space.forge.pull(space.job.number)
    is_ours = not pull.open and pull.repo.id == space.job.repo.id and await space.has_config(pull.base_branch)
    return pull if is_ours else None


def _fix_last(commands: list[Command]) -> list[Command]:
    """The commands with each `fix` joined into a last one, since a commit ends the head that the others are about."""
    arguments = [each.argument for each in commands if each.name == "fix"]
    fix = [Command("fix", " ".join(arguments) if all(arguments) else "")] if arguments else []
    return [each for each in commands if each.name != "fix"] + fix


async def _obey(turn: Turn, commands: list[Command]) -> list[str]:
    """Run the commands, bring the review up to date, and return the parts of the reply."""
    pull = turn.pull
    parts = [await _run(turn, each) for each in _fix_last(commands)]
    turn.recheck &= not turn.committed  # the new commit gets a review of its own
    status = await settle(pull.space, pull.pull.head, pull, fresh=turn.recheck) if turn.republish else None
    if turn.recheck and status:
        parts.append(reply("rechecked", head=pull.pull.head, status=status))
    if turn.acknowledged and pull.state.inputs:
        parts.append(after_acknowledging(await pull.review(), is_head=not turn.committed))
    return parts


async def _run(turn: Turn, command: Command) -> str:
    action = action_for(command)
    try:
        if action.renders and await turn.pull.is_held():
            return reply("held")
        return await action.run(turn, command)
    except Exception as error:
        if isinstance(error, ForgeDown) or (is_machine_fault(error) and turn.pull.space.job.may_retry_fault):
            raise
        return reply("failed", name=command.name, cause=cause_of(error))
