"""Who may give which command."""

import logging
from enum import IntEnum
from typing import Any

from bot.forges.base import Forge, PullRequest
from bot.forges.jobs import Job
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.text import decode

log = logging.getLogger(__name__)


class AccessLevel(IntEnum):
    STRANGER = 0
    AUTHOR = 1
    MAINTAINER = 2


async def access_level_of(job: Job, forge: Forge, pull: PullRequest) -> tuple[AccessLevel, bool]:
    """The level that the commenter is shown to have, and whether it is certain that they have no higher one."""
    login = job.login.lower()
    can_write = await forge.can_write(job.login, None if job.missed else job.may_push)
    if can_write or login in await _approvers(forge, pull.base_branch):
        return AccessLevel.MAINTAINER, True
    return AccessLevel.AUTHOR if login == pull.author.lower() else AccessLevel.STRANGER, can_write is not None


async def _approvers(forge: Forge, branch: str) -> set[str]:
    """The approvers of the whole repository in a Kubernetes OWNERS file, with OWNERS_ALIASES expanded."""
    owners = await _read(forge, "OWNERS", branch)
    names = _names(_get(owners, "approvers")) | _names(_get(owners, "filters", ".*", "approvers"))
    aliases = _get(await _read(forge, "OWNERS_ALIASES", branch), "aliases") if names else None
    groups = {name.lower(): _names(members) for name, members in aliases.items()} if isinstance(aliases, dict) else {}
    # An account that has a group's name gets none of its rights.
    return {member for name in names for member in groups.get(name, {name})}


async def _read(forge: Forge, path: str, branch: str) -> Any:
    try:
        return next(iter(yamlio.load_all(decode(await forge.read_file(path, branch) or b"", path), path)), None)
    except FileError as error:
        log.warning("%s; it grants nothing", error)
        return None


def _get(node: Any, *keys: str) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _names(node: Any) -> set[str]:
    listed = node if isinstance(node, list) else []
    return {str(each).lower().removeprefix("@") for each in listed if type(each) in (str, int)}
