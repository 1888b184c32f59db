"""Run the bot. Its settings come from the environment: see docs/operation.md."""

import argparse
import asyncio

from bot.server.settings import read_settings
from bot.support.environment import checked_port


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8080, help="default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    port, settings = checked_port(arguments.port), read_settings()
    # After the settings, so that a mistake in them is told at once.
    from bot.server.service import serve

    asyncio.run(serve(settings, arguments.host, port))
    return 0
