"""Report every finding of every source at one revision."""

from argparse import ArgumentParser, Namespace

from bot.cli.reviewing import add_drain_flag, add_review_flags, finish, running, with_threshold
from bot.review import audit, audit_drain


def configure(parser: ArgumentParser) -> None:
    add_review_flags(parser)
    add_drain_flag(parser)


def run(arguments: Namespace) -> int:
    with running(arguments) as options:
        if arguments.without:
            review = audit_drain(arguments.repo, arguments.without, arguments.head, options)
        else:
            review = audit(arguments.repo, arguments.head, options)
    return finish(with_threshold(review, arguments), arguments)
