"""Apply the patches that were rendered and seen to work to the working tree."""

import sys
from argparse import ArgumentParser, Namespace

from bot.cli._stderr import say
from bot.cli.reviewing import add_repository_flags, running
from bot.model.review import Severity
from bot.review.fix.apply import repair


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="fix only these findings")
    add_repository_flags(parser)
    parser.add_argument("--dry-run", action="store_true", help="print the diff and change nothing")


def run(arguments: Namespace) -> int:
    with running(arguments) as options:
        result = repair(arguments.repo, arguments.ids, options, arguments.dry_run)
    if arguments.dry_run:
        sys.stdout.write(result.fix.patch or "")
    for finding in result.fixed:
        say(f"{'Would fix' if arguments.dry_run else 'Fixed'} {finding.rule} {finding.id} at {finding.location}")
    for path in result.absent:
        say(f"Left out the patch for {path}, which is not checked out.")
    for finding in result.left.findings if not arguments.ids else ():
        if finding.rule == "empty-override":
            say(f"Left {finding.rule} at {finding.location}. To patch it, try `placement-bot fix {finding.id}`.")
    for reminder in {each.fix.reminder for each in result.fixed if each.fix} - {""}:
        say(reminder)
    if not result.fixed and not result.absent:
        say("No finding has a patch.")
    if left := sum(each.severity > Severity.NOTE for each in result.left.findings):
        say(f"Warnings and errors left: {left}. `placement-bot audit` shows them.")
    return 0
