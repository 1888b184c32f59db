"""The command line. Each command is a module with `configure(parser)` and `run(arguments)`, imported only when used."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from bot.cli._stderr import say
from bot.support.errors import UserError

COMMANDS = {
    "check": "review the change from a base revision to a head",
    "audit": "report every finding at one revision",
    "fix": "apply the verified patches to the working tree",
    "map": "show where everything can run",
    "fit": "match manifests or job files against an inventory",
    "init": "write a .placement.yaml for this repository",
    "snapshot": "write a trimmed inventory, fit to commit",
    "serve": "run the bot",
    "setup": "connect the bot to a forge",
    "doctor": "check the programs, config and inventories, and a server's settings",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in COMMANDS:
        return _without_command(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    command = import_module(f"{__name__}.{words[0]}")
    parser = argparse.ArgumentParser(f"placement-bot {words[0]}", description=command.__doc__)
    command.configure(parser)
    try:
        code: int = command.run(parser.parse_args(words[1:]))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        say(f"placement-bot: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        # Python's own exit code would be 1, which means a finding.
        if sys.flags.dev_mode:
            raise
        say(f"placement-bot: a bug stopped it: {error!r}. PYTHONDEVMODE=1 shows where")
        return 2
    return code


def _without_command(words: list[str]) -> int:
    from importlib.metadata import version  # slow to import, and no command needs it

    parser = argparse.ArgumentParser(prog="placement-bot", description="Reviews where pods can run.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('placement-bot')}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(words)
    parser.print_help(sys.stderr)
    return 2
