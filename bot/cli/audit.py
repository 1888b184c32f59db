"""Report every finding of every source at one revision."""

from argparse import ArgumentParser, Namespace

from bot.cli.reviewing import add_drain_flag, add_review_flags, finish, running, with_threshold
from bot.model.watch import Round
from bot.review import audit, audit_drain, watch_round
from bot.support.cache import Cache
from bot.support.dirs import data_dir
from bot.support.errors import UserError


def configure(parser: ArgumentParser) -> None:
    add_review_flags(parser)
    add_drain_flag(parser)
    parser.add_argument("--post", action="store_true", help="in a scheduled Actions job: keep the watch's issue")


def run(arguments: Namespace) -> int:
    if arguments.post:
        return _post(arguments)
    with running(arguments) as options:
        if arguments.without:
            review = audit_drain(arguments.repo, arguments.without, arguments.head, options)
        else:
            review = audit(arguments.repo, arguments.head, options)
    return finish(with_threshold(review, arguments), arguments)


def _post(arguments: Namespace) -> int:
    """The issue is the alarm, so findings fail the job only with --fail-on."""
    if arguments.head or arguments.without:
        raise UserError("--post audits the default branch as it is; leave out --head and --without")
    from bot.publish.ci import watch_from_ci

    def look(commit: str) -> Round:
        with running(arguments) as options:
            return watch_round(arguments.repo, commit, options)

    review = watch_from_ci(arguments.repo, look, Cache(None if arguments.no_cache else data_dir() / "cache" / "watch"))
    return finish(with_threshold(review._replace(fail_on=None, fail_unchecked=False), arguments), arguments)
