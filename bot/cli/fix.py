"""Apply the patches that were rendered and seen to work to the working tree."""

import sys
from argparse import ArgumentParser, Namespace

from bot.cli.reviewing import add_repository_flags, running
from bot.model.review import Severity
from bot.report.text import printable
from bot.review.repairing import repair
from bot.support.atomic import replace_all


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="fix only these findings")
    add_repository_flags(parser)
    parser.add_argument("--dry-run", action="store_true", help="print the diff and change nothing")


def run(arguments: Namespace) -> int:
    with running(arguments) as options:
        result = repair(arguments.repo, arguments.ids, options)
    if arguments.dry_run:
        sys.stdout.write(result.fix.patch or "")
    else:
        replace_all({result.root / path: data for path, data in result.fix.contents})
    for finding in result.fixed:
        verb = "Would fix" if arguments.dry_run else "Fixed"
        print(printable(f"{verb} {finding.rule} {finding.id} at {finding.location}"), file=sys.stderr)
    if not result.fixed:
        print("No finding has a patch.", file=sys.stderr)
    if left := sum(each.severity > Severity.NOTE for each in result.left.findings):
        print(f"Warnings and errors left: {left}. `placement-bot audit` shows them.", file=sys.stderr)
    return 0
