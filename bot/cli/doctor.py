"""Check the programs, config, inventories and chart hosts, and a server's settings, and say what to do."""

import argparse
from pathlib import Path

from bot.report.text import printable
from bot.server.doctor import examine
from bot.support.health import Health


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repo", type=Path, metavar="DIR", help="also check this repository's config, inventories and chart hosts"
    )


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for subject, health, detail in examine(arguments.repo):
        print(f"{health:4}  {subject:10}  {printable(detail)}", flush=True)
        failed |= health is Health.FAILED
    return int(failed)
