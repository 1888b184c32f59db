"""The server's speed and memory. `python -m benchmarks.server` prints both."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bot.model.options import Options
from bot.review import review
from bot.server import worker
from demo import incident
from tests.support.gitea import gitea_up
from tests.support.github import github_up
from tests.support.projects import ROLES, GiteaProject, GitHubProject, verdict
from tests.support.proxy import proxy_up
from tests.support.running import bot_up, for_gitea, for_github


class Delivery(NamedTuple):
    """Median seconds. The target is a `ratio` of at most 1.2."""

    visible: float  # from sending the delivery until Gitea has stored the comment
    cli: float  # `check` on the same commits, with caches as warm
    forge: float  # Gitea's time for the calls in between, git's among them
    ratio: float  # the median of visible / (cli + forge)


class Memory(NamedTuple):
    """Resident MB of the server and its children, Helm aside. The targets are 150 at rest and 400 at the peak."""

    at_rest: float  # the larger of before and after the review
    peak: float


def review_seconds(repo, base="main", head="change", **options):
    """One review as the server runs it, with cold caches: from asking for a worker until its result is read.

    The first call also waits for the fork server's imports, so leave it out. That process keeps the environment which
    this one had then, until `worker.FORK_SERVER.stop()`.
    """

    async def timed(scratch):
        settings = Options(offline=True, cache_dir=scratch / "cache", restrict_hosts=True, inventories={}, live={})
        start = time.perf_counter()
        async with worker.started(scratch) as process:
            await process.call(review, Path(repo), base, head, settings._replace(**options))
            return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as scratch:
        return asyncio.run(timed(Path(scratch)))


def delivery_to_comment(pushes=7):
    with (
        gitea_up(users=ROLES) as gitea,
        proxy_up(gitea.url) as proxy,
        bot_up(for_gitea(gitea, "bot") | {"PLACEMENT_FORGEJO_URL": proxy.url}) as bot,
    ):
        project, clone = GiteaProject(gitea, incident.BASE, "bot"), bot.directory / "cli/clone"
        number = project.propose(incident.CONSTANT)
        subprocess.run(["git", "clone", "--quiet", "--mirror", project.web_url, clone], check=True)
        rounds = [_one_push(project, number, index, bot, proxy, clone) for index in range(pushes + 1)]
    return Delivery(*map(statistics.median, zip(*rounds[1:], strict=True)))  # the first one warms up


def _one_push(project, number, index, bot, proxy, clone):
    head = project.push(number, {incident.HELPER: incident.CONSTANT[incident.HELPER].replace("dind", f"dind{index}")})
    subprocess.run(["git", "-C", clone, "fetch", "--quiet"], check=True)
    time.sleep(2)  # Gitea goes on working after a push
    command = [sys.executable, "-m", "bot", "check", "--repo", clone, "--base", "main", "--head", head]
    env = bot.env | {"PLACEMENT_DATA_DIR": str(clone.parent / "data")}
    start = time.monotonic()
    assert subprocess.run([*command, "--format", "markdown"], env=env, capture_output=True).returncode == 1
    cli = time.monotonic() - start

    proxy.calls.clear()
    start = time.monotonic()
    project.announce(bot, number, f"push-{index}")
    bot.wait_for_job(f"push-{index}")
    stored = next(each.end for each in proxy.calls if each.method != "GET" and "/comments" in each.path)
    forge = sum(each.end - each.start for each in proxy.calls if each.end <= stored)
    return Delivery(stored - start, cli, forge, (stored - start) / (cli + forge))


def memory(charts=40, workloads=25, nodes=200):
    """A large review: every workload of every chart gains a selector, with two clusters of that many nodes."""
    files = {".placement.yaml": incident.BASE[".placement.yaml"]}
    for cluster, key in (("homelab", "node.webgrip.io/pool"), ("staging", "code14.nl/pool")):
        listed = {f"{cluster}-{index}": {key: "worker"} for index in range(nodes)}
        files[f"clusters/{cluster}.yaml"] = incident.inventory(listed)
    for chart in range(charts):
        files[f"charts/c{chart}/Chart.yaml"] = f"apiVersion: v2\nname: c{chart}\nversion: 0.1.0\n"
        files[f"charts/c{chart}/values.yaml"] = "nodeSelector: {}\n"
        files |= {f"charts/c{chart}/templates/w{index}.yaml": _deployment(f"w{index}") for index in range(workloads)}
    change = {
        f"charts/c{chart}/values.yaml": "nodeSelector: {node.webgrip.io/pool: worker}\n" for chart in range(charts)
    }
    with github_up() as github, bot_up(for_github(github)) as bot:
        project = GitHubProject(github, files)
        github.webhook_url = bot.hook
        before = peak = resident_mb(bot.process.pid)
        number = project.propose(change)
        while not bot.metric("placement_jobs_total"):
            for _ in range(5):
                peak = max(peak, resident_mb(bot.process.pid))
                time.sleep(0.05)
        assert f"{charts * workloads} workloads" in verdict(project, project.head(number)).line
        return Memory(max(before, resident_mb(bot.process.pid)), peak)


def resident_mb(root, children=True):
    listing = subprocess.run(["ps", "-axo", "pid=,ppid=,rss=,comm="], capture_output=True, text=True, check=True)
    rows = [line.split(maxsplit=3) for line in listing.stdout.splitlines()]

    def total(pid):
        own = sum(int(rss) for each, _, rss, name in rows if each == pid and os.path.basename(name) != "helm")
        return own + sum(total(each) for each, parent, _, _ in rows if children and parent == pid)

    return total(str(root)) * 1024 / 1e6


def _deployment(name):
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers: [{{name: main, image: "app:1"}}]
      nodeSelector: {{{{ toJson .Values.nodeSelector }}}}
"""


if __name__ == "__main__":
    print(delivery_to_comment(), memory(), sep="\n")
