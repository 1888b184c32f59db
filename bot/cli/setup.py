"""Connect the bot to a forge, and save its settings in a file that only you can read."""

import argparse
from pathlib import Path

from bot.forges.http import run_with_session
from bot.forges.registry import FORGES
from bot.support.environment import checked_url


def configure(parser: argparse.ArgumentParser) -> None:
    forges = parser.add_subparsers(dest="forge", required=True)
    for name, kind in FORGES.items():
        each = forges.add_parser(name, help=kind.setup_help)
        each.add_argument("--url", required=True, help="where the forge will reach the bot")
        each.add_argument("--env-file", type=Path, default="placement.env", metavar="FILE", help="default: %(default)s")
        kind.add_setup_flags(each)


def run(arguments: argparse.Namespace) -> int:
    arguments.url = checked_url("--url", arguments.url).removesuffix("/webhook") + "/webhook"
    run_with_session(FORGES[arguments.forge].set_up, arguments)
    return 0
