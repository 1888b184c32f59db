"""Write a trimmed inventory, fit to commit: of the current kubectl context, a Nomad cluster or any inventory file."""

import argparse
import sys
from pathlib import Path

from bot.cli._stderr import say
from bot.clusters.inventory import Inventory, merged
from bot.clusters.live import observe
from bot.clusters.loading import read_files
from bot.clusters.nomad import api, live
from bot.clusters.snapshot import snapshot
from bot.model.options import LiveCluster
from bot.report.progress import progress
from bot.support.atomic import replace_all
from bot.support.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--from", dest="files", nargs="+", action="extend", metavar="FILE", help="trim these inventories"
    )
    origin.add_argument("--context", help="a kubectl context other than the current one")
    origin.add_argument("--nomad", action="store_true", help="the cluster at NOMAD_ADDR, read with NOMAD_TOKEN")
    parser.add_argument("--pods", action="store_true", help="add the running pods, so that free room is known")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here, and only on success")


def run(arguments: argparse.Namespace) -> int:
    if arguments.files:
        inventories = read_files(arguments.files)
    elif arguments.nomad:
        inventories = [Inventory(clients=tuple(live.observe()))]
    else:
        with progress(sys.stderr):
            inventories = [observe(LiveCluster(arguments.context or ""), arguments.pods)]
        for note in inventories[0].notes:
            say(f"placement-bot: {note}")
    whole = merged(inventories)
    if not (whole.nodes or whole.declarations or whole.clients):
        raise UserError(f"{', '.join(arguments.files)}: no node and no pool")
    text = _nomad_snapshot(whole, arguments.pods) if whole.clients else snapshot(inventories, arguments.pods)
    if not (output := arguments.output):
        sys.stdout.buffer.write(text.encode())
    elif output.exists() and not output.is_file():
        output.write_bytes(text.encode())  # a pipe or a device, such as /dev/stdout
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        replace_all({output: text.encode()})
        say(f"Wrote {output}. List it under `clusters` in .placement.yaml.")
    return 0


def _nomad_snapshot(whole: Inventory, with_pods: bool) -> str:
    if with_pods:
        raise UserError("--pods is for Kubernetes; a Nomad snapshot holds no allocations")
    if whole.nodes or whole.declarations or any(each.declared for each in whole.clients):
        raise UserError("give Nomad's node objects alone. Agent files need no snapshot: list them under `pools`")
    return api.snapshot(whole.clients)
