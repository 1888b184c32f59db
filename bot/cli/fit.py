"""Match manifests or job files against an inventory: `helm template . | placement-bot fit - --nodes nodes.yaml`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bot import report
from bot.cli._job_files import read_jobs
from bot.cli.reviewing import finish, with_threshold
from bot.clusters.assembly import assemble
from bot.clusters.loading import read_file, read_files
from bot.clusters.presets import PRESETS
from bot.model.review import Outcome, Review, Severity
from bot.report.progress import progress
from bot.report.text import printable
from bot.review.views.fit import Fit, Manifests, fit
from bot.scheduling import BaseCluster
from bot.sources.job_files import job_name
from bot.support.errors import UserError
from bot.support.text import decode

_NAMED = 3


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="manifests or job files, or - for standard input")
    inventory = parser.add_mutually_exclusive_group(required=True)
    inventory.add_argument(
        "--nodes", action="append", metavar="FILE", help="an inventory in any format; may be repeated"
    )
    inventory.add_argument("--preset", choices=PRESETS, help="a fresh cluster of this platform")
    parser.add_argument("--var", action="append", default=[], metavar="NAME=VALUE", help="a variable of the job files")
    parser.add_argument("--var-file", action="append", default=[], metavar="FILE", help="a var file for the job files")
    parser.add_argument("--format", choices=report.FORMATS, default="text", help="default: %(default)s")
    levels = [*map(str, Severity), "never"]
    parser.add_argument("--fail-on", choices=levels, help="the lowest severity that gives exit code 1")


def run(arguments: Namespace) -> int:
    inventories = [PRESETS[arguments.preset]] if arguments.preset else read_files(arguments.nodes)
    cluster = assemble(arguments.preset or Path(arguments.nodes[0]).stem, inventories)
    if not cluster.size:
        raise UserError(f"{', '.join(arguments.nodes)}: no node, and no pool that can have one")
    manifests = dict(map(_manifest, arguments.files))
    with progress(sys.stderr):
        review, fits = _fit(manifests, cluster, arguments)
    review = with_threshold(review._replace(sources=tuple(manifests)), arguments)
    if arguments.format == "json":
        workloads = list(map(_data, fits))
        print(json.dumps(json.loads(report.as_json(review)) | {"workloads": workloads}, indent=2))
        return int(review.outcome is Outcome.FAILED)
    if arguments.format == "text":
        print("\n".join(map(_line, fits)) or "These manifests hold no workload.", end="\n\n")
    return finish(review, arguments)


def _fit(texts: dict[str, str], cluster: BaseCluster, arguments: Namespace) -> tuple[Review, list[Fit]]:
    if cluster.scheduler == "nomad":
        return fit(read_jobs(texts, arguments.var_file, arguments.var), cluster)
    if job := next((name for name, text in texts.items() if job_name(name, text) is not None), None):
        raise UserError(f"{job} is a Nomad job, and the inventory is of Kubernetes; `snapshot --nomad` writes one")
    return fit({", ".join(texts): Manifests(texts)}, cluster)


def _manifest(path: str) -> tuple[str, str]:
    name, data = ("stdin", sys.stdin.buffer.read()) if path == "-" else (path, read_file(path))
    return name, decode(data, name)


def _data(each: Fit) -> dict[str, object]:
    verdict = each.placed.verdict
    unknown = {"may_fit": verdict.may_fit, "unknown": verdict.doubt} if verdict.doubt else {}
    return {"workload": str(each.workload), "fits": verdict.fits, "schedulable": each.placed.replicas, **unknown}


def _line(each: Fit) -> str:
    verdict, names = each.placed.verdict, each.placed.verdict.fits
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    nodes = f": {', '.join(names[:_NAMED])}{more}" if names else ""
    remarks = (verdict.doubt, each.placed.shortage.removeprefix("there is ")) if verdict.feasible else ()
    return printable("; ".join([f"- {each.workload} fits {verdict.count}{nodes}", *filter(None, remarks)]))
