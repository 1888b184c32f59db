"""`/placement fix`: commit the verified patches to the pull request's branch, or hand them over as one block."""

import logging
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from bot.forges.base import Refused
from bot.forges.jobs import Job
from bot.model.review import Finding, Outcome, Status
from bot.publish.commits import has_executable, make_commit, patch_of, push_commit
from bot.publish.git import GitFailed, git
from bot.report.escaping import verbatim
from bot.report.items import sort
from bot.report.rendering import render
from bot.review import patched_files
from bot.server.commands.access import AccessLevel
from bot.server.commands.ids import FILLER_WORDS, leading_ids
from bot.server.commands.parser import Command
from bot.server.commands.turn import Turn, reply

log = logging.getLogger(__name__)

_ROOM_FOR_WORDS = 3000


async def fix(turn: Turn, command: Command) -> str:
    pull, job, forge = turn.pull.pull, turn.pull.space.job, turn.pull.space.forge
    (worker, clone, _, _), _ = await turn.pull.checkout()
    # An earlier attempt of this job may have pushed, and then failed to reply.
    if _trailer(job) in (await git(clone, "log", "-1", "--format=%B", pull.head)).splitlines():
        return _reply("committed", commit=pull.head, findings=[])
    if turn.pull.state.head != pull.head:
        turn.republish = True
        return _reply("moved")
    review = await turn.pull.review()
    present = {each.id: each for each in review.findings if each.status is not Status.RESOLVED}
    named = leading_ids(command.argument, [*present, *FILLER_WORDS])[0]
    ids = [each for each in named if each not in FILLER_WORDS]
    if unknown := [each for each in ids if each not in present]:
        return reply("no-finding", wanted=unknown, ids=list(present))
    wanted = [present[each] for each in ids] or [each for each in review.findings if each.counts]
    # The summary shows one patch below all the ids of an item.
    items = (each.findings for each in sort(review).new if any(one.id in ids for one in each.findings))
    with_items = {each.id: each for each in chain(wanted, *items)}
    findings = [each for each in with_items.values() if each.fix and each.fix.patch]
    if not findings:
        accepted = [each.id for each in present.values() if each.acknowledged]
        return _reply("nothing", findings=wanted, accepted=accepted, passes=review.outcome is not Outcome.FAILED)
    files = await worker.call(patched_files, clone, pull.head, findings)
    message = _message(findings, job)
    commit = await make_commit(clone, pull.head, files, message)
    # The forge's own commit would clear the executable bit.
    is_signed = forge.signs_commits and not await has_executable(clone, commit, files)
    if not (obstacle := await _obstacle(turn, is_signed)):
        forge.forget_token()  # `contents: write` may have been accepted a moment ago
        try:
            if is_signed:
                commit = await forge.add_signed_commit(pull, files, message)
            else:
                await push_commit(forge, clone, pull, commit)
            turn.committed = True
            return _reply("committed", commit=commit, findings=findings)
        except (GitFailed, Refused) as failure:
            log.warning("could not commit: %s", getattr(failure, "output", failure))
            if await forge.tip_of(pull.head_branch) != pull.head:
                return _reply("moved")
            obstacle = "refused"
    block = await _block(clone, commit, turn.limit - _ROOM_FOR_WORDS)
    return _reply("by-hand", obstacle=obstacle, branch=pull.head_branch, findings=findings, block=block)


async def _obstacle(turn: Turn, is_signed: bool) -> str:
    """Why the bot must not commit to the pull request's branch, or an empty string."""
    pull, forge = turn.pull.pull, turn.pull.space.forge
    if pull.from_fork:
        return "fork"
    # Anyone can open a pull request from an existing branch, so being its author proves no right to push.
    if turn.level < AccessLevel.MAINTAINER:
        return "no-right"
    # The bot may be allowed where the commenter is not.
    if await forge.is_protected(pull.head_branch):
        return "protected"
    if not is_signed and await forge.may_need_signatures(pull.base_branch):
        return "unsigned"
    return ""


async def _block(clone: Path, commit: str, limit: int) -> str | None:
    """A code block that applies the commit when it is pasted into a shell, or None if it is too long."""
    for binary in (False, True):
        block = verbatim(f"git apply <<'PATCH'\n{await patch_of(clone, commit, binary=binary)}PATCH", "sh")
        # A file that is not UTF-8 has no text form.
        if block and "\N{REPLACEMENT CHARACTER}" not in block and len(block.encode()) <= limit:
            return block
    return None


def _message(findings: Sequence[Finding], job: Job) -> str:
    """The commit's message. It holds no text from the pull request, since "fixes #1" in a message acts."""
    rules = ", ".join(dict.fromkeys(each.rule for each in findings))
    listed = "".join(f"- {each.rule} {each.id}\n" for each in findings)
    return f"Fix placement: {rules}\n\n{job.login} asked for these findings to be fixed:\n{listed}\n{_trailer(job)}\n"


def _trailer(job: Job) -> str:
    return f"Placement-Comment: {job.comment}"


def _reply(kind: str, **context: object) -> str:
    return render("server/fix.md.j2", kind=kind, **context)
