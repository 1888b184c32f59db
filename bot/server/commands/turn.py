"""What the commands of one comment share."""

from dataclasses import dataclass

from bot.report.rendering import render
from bot.server.commands.access import AccessLevel
from bot.server.pulls import Pull


@dataclass
class Turn:
    """The commands of one comment. The summary and the status are brought up to date once, after the last."""

    pull: Pull
    level: AccessLevel  # the commenter's
    limit: int  # on the size of each command's part of the reply
    republish: bool = False
    recheck: bool = False
    acknowledged: bool = False
    committed: bool = False  # so `pull` is no longer the branch's head


def reply(kind: str, **context: object) -> str:
    return render("server/reply.md.j2", kind=kind, **context)
