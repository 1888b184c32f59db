"""Compare two revisions, or examine one. The CLI and the server call the same functions and get the same values.

They block, may be called from several threads, and raise UserError where they cannot run. Each imports its steps when
it is called, so that a change to documents alone ends before they load.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bot.git import Repository
from bot.model.explanation import Explanation
from bot.model.options import Options
from bot.model.review import Finding, Review, Values
from bot.model.watch import Round
from bot.review.select.revisions import Revisions
from bot.review.select.revisions import is_outdated as is_outdated
from bot.support import aliases

Repo = Path | str | Repository
_DEFAULTS = Options()


@aliases.one_budget()
def review(repo: Repo, base: str | None = None, head: str | None = None, options: Options = _DEFAULTS) -> Review:
    """What merging `head` into `base` changes. `base` defaults to the default branch, `head` to the working tree."""
    revisions = Revisions.of_change(repo, base, head, options)
    if revisions.is_inert():
        return revisions.empty_review()
    from bot.review.run import review_of

    return review_of(revisions)


@aliases.one_budget()
def review_rendered(
    repo: Repo,
    before: Path,
    after: Path,
    base: str | None = None,
    head: str | None = None,
    options: Options = _DEFAULTS,
) -> Review:
    """What differs between two outputs of any tool. The revisions give only the config and the inventories."""
    from bot.review.run import review_of
    from bot.review.select.rendered import with_outputs

    # No patch is offered, since the next render would undo it.
    return review_of(with_outputs(Revisions.of_change(repo, base, head, options), before, after), patches_for=())


@aliases.one_budget()
def audit(repo: Repo, head: str | None = None, options: Options = _DEFAULTS, base: str | None = None) -> Review:
    """Every finding at one revision, each as new. With `base`, policy and trusted hosts come from that branch."""
    from bot.review.run import review_of

    return review_of(Revisions.of_one(repo, head, options, base))


@aliases.one_budget()
def audit_drain(repo: Repo, nodes: Sequence[str], head: str | None = None, options: Options = _DEFAULTS) -> Review:
    """Every finding at one revision without those nodes. Only what their loss brings is new."""
    from bot.review.views.drain import review_of_drain

    return review_of_drain(Revisions.of_one(repo, head, options), nodes)


@aliases.one_budget()
def watch_round(repo: Repo, head: str | None = None, options: Options = _DEFAULTS) -> Round:
    """An audit without patches, with what in it cannot run or roll out, and the nodes that it saw."""
    from bot.review.views.watch import round_of

    return round_of(Revisions.of_one(repo, head, options._replace(reread_live=True)))


@aliases.one_budget()
def try_values(
    repo: Repo, head: str | None, values: Values, options: Options = _DEFAULTS, base: str | None = None
) -> Review:
    """What those values would change at `head`, in the sources that the change from `base` affects."""
    from bot.review.views.trial import review_with_values

    revisions = Revisions.of_change(repo, base, head, options) if base else Revisions.of_one(repo, head, options)
    return review_with_values(revisions, values)


@aliases.one_budget()
def explain(
    repo: Repo, base: str | None, head: str | None, target: str, options: Options = _DEFAULTS
) -> tuple[Explanation, ...]:
    """Each constraint of the workload with that name or finding id, where it comes from, and each node's verdict."""
    from bot.review.views.explain import explain

    return explain(Revisions.of_change(repo, base, head, options), target)


def nearest_workload(
    repo: Repo, base: str | None, head: str | None, name: str, options: Options = _DEFAULTS
) -> str | None:
    """The workload that a name which `explain` does not know may mean."""
    from bot.review.views.explain import nearest_workload

    return nearest_workload(Revisions.of_change(repo, base, head, options), name)


def patched_files(repo: Repo, head: str, findings: Iterable[Finding]) -> dict[str, bytes]:
    """The new content of each file that the patches of those findings change. They are of a review of `head`."""
    from bot.review.fix import apply

    return apply.patched_files(repo if isinstance(repo, Repository) else Repository(repo), head, findings)
