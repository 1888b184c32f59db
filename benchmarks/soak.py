"""Two replicas on PostgreSQL take duplicate deliveries behind a failing Gitea, and one is killed. All on loopback."""

import contextlib
import os
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.server import resident_mb
from bot.report.markdown import MARKER
from demo import incident
from tests.support.gitea import gitea_up
from tests.support.loopback import eventually
from tests.support.postgres import postgres_up
from tests.support.projects import ROLES, GiteaProject
from tests.support.proxy import FAULTS, proxy_up
from tests.support.running import bot_up, for_gitea

REPOSITORIES, PULLS_EACH, HEADS, COPIES = 10, 5, 4, 5
FAULT_RATE = 0.08
DRAIN_SECONDS = 900


def change(index):
    return {incident.HELPER: incident.CONSTANT[incident.HELPER].replace("docker:dind", f"docker:{index}-dind")}


def send(project, number, head, bots, senders):
    """Copies at once and to every replica: some with one delivery id, as from GitHub, some with new ones."""

    def timed(copy):
        start = time.monotonic()
        status = project.announce(bots[copy % len(bots)], number, f"{head}-{max(copy, 2)}")
        return status, time.monotonic() - start

    return list(senders.map(timed, range(COPIES)))


def kill_during_a_job(bot):
    if not bot.workers():
        return False
    bot.kill()
    return True


def flood(projects, bots):
    """Each answer with its time, and the survivor's memory after each round of pushes."""
    answers, memory = [], []
    with ThreadPoolExecutor(COPIES) as senders:
        for head in range(HEADS):
            for number in range(1, PULLS_EACH + 1):
                for project in projects:
                    project.push(number, change(head)) if head else project.propose(change(head))
                    answers += send(project, number, head, bots, senders)
                    if head >= HEADS // 2 and len(bots) == 2 and kill_during_a_job(bots[1]):
                        del bots[1]
            memory.append(resident_mb(bots[0].process.pid, children=False))
            print(f"{len(answers)} deliveries sent; replicas alive: {len(bots)}", flush=True)
    return answers, memory


def is_right(project, number):
    head, posted = project.head(number), project.posted(number)
    one_summary = len(posted) == 1 and MARKER in posted[0]["body"] and head[:12] in posted[0]["body"]
    states = [each.state for each in project.statuses(head)]
    return one_summary and len(project.inline(number)) == 1 and states[-1:] == ["failure"]


def main():
    with contextlib.ExitStack() as stack:
        gitea = stack.enter_context(gitea_up(users=ROLES))
        proxy = stack.enter_context(proxy_up(gitea.url))
        database = stack.enter_context(postgres_up())()
        settings = for_gitea(gitea, "bot") | {"PLACEMENT_FORGEJO_URL": proxy.url, "PLACEMENT_DATABASE_URL": database}
        # Catching up would hide a lost job.
        settings |= {"PLACEMENT_CATCH_UP_SECONDS": "86400", "PLACEMENT_WEBHOOK_SECRET": "soak"}
        bots = [stack.enter_context(bot_up(settings)) for _ in range(2)]
        survivor = bots[0]
        projects = [GiteaProject(gitea, incident.BASE, "bot") for _ in range(REPOSITORIES)]
        chance = random.Random(1)
        proxy.fault = lambda request: chance.choice(FAULTS) if chance.random() < FAULT_RATE else None

        start = time.monotonic()
        answers, memory = flood(projects, bots)
        time.sleep(6)  # the gauge is read from the database every five seconds
        eventually(lambda: not survivor.metric("placement_jobs_waiting"), DRAIN_SECONDS, pause=1)
        memory.append(resident_mb(survivor.process.pid, children=False))
        elapsed, taken_over = time.monotonic() - start, survivor.metric("placement_takeovers_total")
        right = sum(is_right(project, number) for project in projects for number in range(1, PULLS_EACH + 1))

    accepted, pulls = sum(status == 202 for status, _ in answers), REPOSITORIES * PULLS_EACH
    percentiles = statistics.quantiles([seconds for _, seconds in answers], n=100)
    checks = {
        f"deliveries accepted: {accepted} of {len(answers)}": accepted == len(answers),
        f"one summary for the last head, one inline comment, a final status: {right} of {pulls}": right == pulls,
        f"answers: median {percentiles[49]:.3f} s, 99th percentile {percentiles[98]:.3f} s": percentiles[98] < 1,
        f"jobs taken over after kill -9: {taken_over:.0f}": taken_over > 0,
        f"faults: {dict(proxy.faults)}; calls that reached Gitea: {len(proxy.calls)}": len(proxy.faults) == len(FAULTS),
        f"survivor's MB after each round, and at the end: {[round(each) for each in memory]}": (
            max(memory) < 1.1 * memory[0]
        ),
    }
    for line, holds in checks.items():
        print("ok  " if holds else "FAIL", line)
    print(f"{elapsed:.0f} s on {os.cpu_count()} cores")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
