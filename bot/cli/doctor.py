"""Check the bot's settings, credentials, tools, database and chart hosts, and say what to do."""

import argparse
from pathlib import Path

from bot.report.text import printable
from bot.server.doctor import examine
from bot.support.health import Health


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, metavar="DIR", help="also try each chart host that this repository uses")


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for subject, health, detail in examine(arguments.repo):
        print(f"{health:4}  {subject:10}  {printable(detail)}", flush=True)
        failed |= health is Health.FAILED
    return int(failed)
