"""Measure the speed targets as ratios within one run: `make bench`, or `python -m benchmarks [ROW…] [--chart DIR]`."""

import argparse
import compileall
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.charts import BOT, PullRequest, cost, created_chart, generated_chart, hardcoded_chart, medians
from bot.support import process, tools
from tests.support.estates import HOST, estate, node, workload
from tests.support.repos import Repo

# Reports the peak of the bot's own process, which that of Helm would otherwise hide.
OWN_PEAK = (
    "import resource, sys; from bot.cli import main; main(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
)


def in_units(pull, *rows):
    """Each row is its name, a function that gives seconds, and its target."""
    unit, *times = medians(pull.by_hand, *(measure for _, measure, _ in rows))
    for (work, _, most), seconds in zip(rows, times, strict=True):
        yield work, seconds / unit, most, f"B (B = {unit * 1000:.0f} ms)"


def small(folder, _):
    pull = PullRequest(folder, created_chart(folder))
    yield from in_units(
        pull,
        ("the server, cold: a `helm create` chart gains a selector", pull.on_server, 2.5),
        ("the command line on the same", lambda: pull.check().seconds, 5),
    )


def large(folder, _):
    pull = PullRequest(folder, generated_chart(folder, workloads=20, templates=100))
    work = "the command line, cold: a generated chart of 100 templates and one variant"
    yield from in_units(pull, (work, lambda: pull.check().seconds, 5))
    yield from in_units(pull, ("the next push to that pull request", lambda: pull.push_and_check().seconds, 4))


def real(folder, chart):
    if chart is None:
        print("| the rows of a real chart | not measured: give `CHART=DIR` | | |")
        return
    files = {str(path.relative_to(chart)): path.read_text() for path in chart.rglob("*") if path.is_file()}
    pull = PullRequest(folder / "selector", files)
    yield from in_units(
        pull,
        (f"the server, cold: `{chart.name}` gains a selector", pull.on_server, 1.2),
        ("the command line on the same", lambda: pull.check().seconds, 1.6),
    )
    yield from in_units(pull, ("the next push to that pull request", lambda: pull.push_and_check().seconds, 1.2))
    retagged = re.sub(r"(?m)^( +tag:).*", r"\1 edge", files["values.yaml"], count=1)
    pull = PullRequest(folder / "tag", files, change={"values.yaml": retagged})
    work = "the command line, cold: the same chart gets another image tag"
    yield from in_units(pull, (work, lambda: pull.check().seconds, 1.6))


def untouched(folder, _):
    pull = PullRequest(folder, created_chart(folder))
    pull.repo.git("reset", "-q", "--hard", "main")
    pull.repo.commit({"README.md": "Changed.\n"})
    bare, seconds = medians(
        lambda: cost([sys.executable, "-c", "pass"]).seconds,
        # With this Helm, a single run of it would end the check with an error.
        lambda: pull.check(PLACEMENT_HELM="/nonexistent").seconds,
    )
    yield "a pull request that touches no source", seconds / bare, 10, f"times a bare Python ({bare * 1000:.0f} ms)"


def many(folder, _):
    files = created_chart(folder)
    few, lots = (PullRequest(folder / str(count), files, count - 1) for count in (50, 500))
    # With fewer rounds, the noise is larger than the difference.
    first, second = medians(lambda: few.check().seconds, lambda: lots.check().seconds, rounds=60)
    yield "one chart changed among 500, against among 50: time", second / first, 1.2, "times"
    first, second = medians(lambda: _own_peak(few.repo), lambda: _own_peak(lots.repo))
    yield "the same: memory, Helm aside", second / first, 1.2, "times"


def _own_peak(repo: Repo):
    flags = ["check", "--repo", repo.path, "--base=main", "--head=change", "--offline", "--no-cache"]
    return int(subprocess.check_output([sys.executable, "-c", OWN_PEAK, *flags]).split()[-1])


def workloads(folder, _):
    pulls = [PullRequest(folder / str(count), generated_chart(folder, count, 0)) for count in (20, 200)]
    first, second = medians(*(lambda pull=pull: pull.check().seconds for pull in pulls))
    yield "a chart with 200 workloads, against 20", second / first, 12, "times"


def hardcoded(folder, _):
    pulls = [
        PullRequest(folder / str(count), generated_chart(folder, count + 1, 0), change=hardcoded_chart(folder, count))
        for count in (20, 200)
    ]
    first, second = medians(*(lambda pull=pull: pull.check("--fail-on=never").seconds for pull in pulls), rounds=3)
    yield "200 workloads that gain a constant, against 20", second / first, 12, "times"


def nodes(*_):
    from benchmarks import matching

    yield "1,000 workloads against 5,000 nodes, against 500 nodes", matching.measure(), 3, "times"


def running_pods(*_):
    from benchmarks import state

    yield "1,000 workloads against 5,000 nodes with 150,000 pods, against a tenth of that", state.growth(), 12, "times"


def dump(folder, _):
    from benchmarks import state

    for output in ("yaml", "json"):
        yield f"reading `kubectl get -o {output}`: memory", state.dump_memory(folder, output), 8, "times its size"


def cluster_repository(*_):
    from benchmarks import gitops

    yield "one release changed among 100 Kustomizations, warm", gitops.measure(), 0.15, "of building them all"


def homelab(folder, _):
    from benchmarks import gitops

    audit, bump = gitops.warm_against_cold(folder)
    yield "a Flux homelab of 140 sources: warm `audit`", audit, 0.25, "of a cold one"
    yield "the same: a warm bump of its shared chart", bump, 0.2, "of a cold one"


def many_sources(folder, _):
    from benchmarks import gitops

    for work, files_of, few in (
        ("300 helmfile releases against 30", gitops.helmfile_releases, 30),
        ("the same, all stranded", gitops.stranded_releases, 30),
        ("1,000 folders of manifests against 100", gitops.manifest_folders, 100),
    ):
        yield work, gitops.growth(folder / files_of.__name__, files_of, few), 12, "times"


def host_port(folder, _):
    def auditing(count):
        ports = {"containers": [{"name": "a", "ports": [{"containerPort": 80, "hostPort": 80}]}]}
        pods = [workload(f"w{at}", nodeSelector={HOST: f"n{at % 5}"} if at % 2 else {}, **ports) for at in range(count)]
        repo = estate(folder / str(count), [node(f"n{at}") for at in range(5)], pods)
        return lambda: cost([BOT, "audit", "--repo", repo.path, "--offline", "--no-cache", "--fail-on=never"]).seconds

    first, second = medians(auditing(100), auditing(1000), rounds=3)
    yield "1,000 workloads on one host port, against 100", second / first, 12, "times"


def server(*_):
    from benchmarks import server

    delivery, memory = server.delivery_to_comment(), server.memory()
    yield "signed delivery to visible comment on Gitea", delivery.ratio, 1.2, "times the CLI and the forge's calls"
    yield "the server at rest", memory.at_rest, 150, "MB"
    yield "the server during a large review, Helm aside", memory.peak, 400, "MB"


ROWS = {
    each.__name__: each
    for each in (
        small,
        large,
        real,
        untouched,
        many,
        workloads,
        hardcoded,
        nodes,
        running_pods,
        dump,
        cluster_repository,
        homelab,
        many_sources,
        host_port,
        server,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default: all")
    parser.add_argument("--chart", type=Path, help="a real chart, for the rows that need one")
    arguments = parser.parse_args()
    # An installed package is compiled; a checkout may not be yet.
    compileall.compile_dir("bot", quiet=1)
    os.environ["PATH"] = f"{tools.install('bubblewrap', '0.11.1')}:{os.environ['PATH']}"
    sandbox = "with" if process.bubblewrap() else "without"
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {sandbox} bubblewrap\n")
    print("| work | measured | at most | |\n|---|---|---|---|")
    missed = 0
    for name in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            for work, value, most, unit in ROWS[name](Path(folder), arguments.chart):
                missed += value > most
                print(f"| {work} | {value:.3g} {unit} | {most} | {'missed' if value > most else 'met'} |", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
