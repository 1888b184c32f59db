"""A commit has one status, so it gets the worst verdict among the open pull requests that end in it."""

from collections.abc import Awaitable, Callable

from bot.forges.base import CommitStatus, Forge, PullRequest, State
from bot.publish.statuses import on_behalf_of

Judge = Callable[[PullRequest], Awaitable[CommitStatus | None]]  # None: the bot has no say in that pull request


async def pulls_at(forge: Forge, commit: str) -> list[PullRequest]:
    return [each for each in await forge.open_pulls() if each.head == commit]


async def worst_verdict(
    forge: Forge, commit: str, judge: Judge, first: PullRequest | None = None
) -> CommitStatus | None:
    """Judge `first` and every open pull request at the commit, also one that is opened or retargeted meanwhile."""
    bases: dict[int, str] = {}
    verdicts: dict[int, CommitStatus | None] = {}
    waiting = [first] if first else await pulls_at(forge, commit)
    while waiting:
        for pull in waiting:
            bases[pull.number], verdicts[pull.number] = pull.base_branch, await judge(pull)
        waiting = [each for each in await pulls_at(forge, commit) if bases.get(each.number) != each.base_branch]
    given = [status._replace(pull=number) for number, status in verdicts.items() if status]
    worst = max(given, key=lambda each: list(State).index(each.state), default=None)
    return on_behalf_of(worst) if worst and any(each.state is not worst.state for each in given) else worst
