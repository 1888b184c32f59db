"""Show where everything at one revision can run: workloads against nodes, those with the fewest nodes first."""

import sys
from argparse import ArgumentParser, Namespace

from bot.cli.reviewing import add_drain_flag, add_repository_flags, running
from bot.report import maps
from bot.review.select.revisions import Revisions
from bot.review.views.map import map_of


def configure(parser: ArgumentParser) -> None:
    add_repository_flags(parser)
    parser.add_argument("--head", metavar="REV", help="the revision to show (default: the working tree)")
    parser.add_argument("--format", choices=maps.FORMATS, default="text", help="html is one self-contained page")
    add_drain_flag(parser)


def run(arguments: Namespace) -> int:
    with running(arguments) as options:
        found = map_of(Revisions.of_one(arguments.repo, arguments.head, options), arguments.without)
    sys.stdout.write(maps.formatted(found, arguments.format, sys.stdout))
    return 0
