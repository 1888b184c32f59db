"""Review the change from a base revision to a head: what will not schedule, where, why, and what fixes it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bot.cli.reviewing import add_review_flags, finish, running, with_threshold
from bot.model.review import Review
from bot.review import review, review_rendered
from bot.support.errors import UserError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REV", help="what the change is merged into (default: the default branch)")
    parser.add_argument(
        "--rendered",
        nargs=2,
        type=Path,
        metavar=("BEFORE", "AFTER"),
        help="compare two outputs of any tool, each a file or a folder of manifests, in place of the sources",
    )
    add_review_flags(parser)
    parser.add_argument("--post", action="store_true", help="in a GitHub or Forgejo Actions job: post the review")


def run(arguments: Namespace) -> int:
    def reviewed(base: str | None, head: str | None) -> Review:
        with running(arguments) as options:
            if arguments.rendered:
                before, after = arguments.rendered
                return with_threshold(review_rendered(arguments.repo, before, after, base, head, options), arguments)
            return with_threshold(review(arguments.repo, base, head, options), arguments)

    if not arguments.post:
        return finish(reviewed(arguments.base, arguments.head), arguments)
    if arguments.base or arguments.head:
        raise UserError("--post takes its revisions from the job's event; leave out --base and --head")
    from bot.publish.ci import post_from_ci

    own, commit_fails = post_from_ci(arguments.repo, reviewed)
    return finish(own, arguments) or int(commit_fails and arguments.fail_on != "never")
