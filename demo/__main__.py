"""A real Gitea and the bot, on loopback, review the incident's pull request and fix it."""

import argparse
import contextlib
import re
import signal
import textwrap

from demo import incident
from tests.support.gitea import gitea_up
from tests.support.loopback import eventually
from tests.support.projects import ROLES, GiteaProject, verdict
from tests.support.running import bot_up, for_gitea

ACCOUNT = "placement-bot"


def step(text):
    print(f"\n==> {text}", flush=True)


def show(project, number):
    """The review as a browser shows it: without markers and the addresses of links, and with its folds shut."""
    status = verdict(project, project.head(number))
    for comment in project.posted(number):
        folded = re.sub(r"(?s)<details><summary>(.*?)</summary>.*?</details>", r"▸ \1", comment["body"])
        shown = re.sub(r"<!--.*?-->|</?sub>", "", re.sub(r"\[(`.*?`)\]\(\S+\)", r"\1", folded)).strip()
        print(f"\n{textwrap.indent(shown, '    ')}\n\nSee {comment['html_url']}")
    print(f"Status: {status.state}. {status.line}", flush=True)


def fix(project, number):
    """Ask for the fix, and wait for the bot's commit and its reply."""
    before = project.head(number)
    project.say("owner", number, "/placement fix")
    eventually(lambda: len(project.posted(number)) > 1 and project.head(number) != before)


def run(keep):
    step("Starting Gitea and the bot")
    with gitea_up(users=ROLES) as gitea, bot_up(for_gitea(gitea, ACCOUNT)) as bot:
        project = GiteaProject(
            gitea, incident.BASE | incident.STAGING, ACCOUNT, bot.hook, bot.secret, organisation="homelab"
        )

        step("A pull request keeps the privileged worker off the control plane, with a label that only the homelab has")
        title = "Keep the worker off the control plane"
        number = project.propose(incident.CONSTANT, title)
        show(project, number)

        step("Had it been merged, making the selector a value would be another pull request, which breaks nothing new")
        project.commit("merged", incident.CONSTANT, title, start="main")
        show(project, project.propose(incident.FIX, "Make the selector a value", start="merged", base="merged"))

        step("In the first pull request, the owner comments /placement fix. The bot commits, and edits its comment")
        fix(project, number)
        show(project, number)

        if not keep:
            print("\nGitea stops with the demo. For a look in the browser, run: make demo KEEP=1")
            return
        step("Still running. One more pull request shows the first review")
        print(f"See {verdict(project, project.head(project.propose(incident.CONSTANT, title))).url}")
        print(f"Sign in as owner with the password {gitea.password}, and try /placement fix there.")
        print("Press Ctrl-C to stop.", flush=True)
        signal.pause()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="keep running, for a look in the browser")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        run(parser.parse_args().keep)
