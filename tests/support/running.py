"""The bot as its operator runs it: `placement-bot serve` in a process of its own."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from bot.forges.forgejo.client import TOKEN_SCOPES
from bot.support import tools
from tests.support.github.state import signed
from tests.support.loopback import eventually, free_port, request, stop, wait_until_served


class Bot:
    def __init__(self, directory, settings):
        self.directory, self.log, self.port = directory, directory / "log", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.hook = f"{self.url}/webhook"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PLACEMENT_")} | {
            "PLACEMENT_DATA_DIR": str(directory / "data"),
            "PLACEMENT_HELM": str(tools.find("helm")),
            "PLACEMENT_WEBHOOK_SECRET": secrets.token_hex(16),
            **settings,
        }
        self.secret = self.env["PLACEMENT_WEBHOOK_SECRET"]
        self.process = None

    def start(self):
        command = [sys.executable, "-m", "bot", "serve", "--port", str(self.port)]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_until_served(f"{self.url}/readyz", self.process, self.log)

    def stop(self):
        stop(self.process)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def fork_server(self):
        return _forks_of(self.process.pid)[0]

    def workers(self):
        """The ids of the processes in which reviews are running."""
        return _forks_of(self.fork_server())

    def deliver(self, event, payload, delivery=None, forgejo=False, secret=None):
        body = json.dumps(payload).encode()
        headers = signed(event, body, secret or self.secret, delivery) | ({"X-Gitea-Event": event} if forgejo else {})
        return request("POST", self.hook, body, headers)[0]

    def entries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines(keepends=True) if line.endswith("\n")]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(request("GET", f"{self.url}/metrics")[1].decode())
        samples = (each for family in families for each in family.samples if each.name == name)
        return sum(each.value for each in samples if labels.items() <= each.labels.items())

    def wait_for_delivery(self, delivery):
        """Until the job of that delivery has come to its end."""
        eventually(
            lambda: any(
                each["message"].startswith("finished") and each.get("delivery") == delivery for each in self.entries()
            )
        )

    def wait_for_job(self, text):
        """Until a job whose id holds that text has come to its end."""
        eventually(
            lambda: any(each["message"].startswith("finished") and text in each["message"] for each in self.entries())
        )


def _forks_of(parent):
    command = ["pgrep", "-P", str(parent), "-f", "bot.server.child"]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


@contextlib.contextmanager
def bot_up(settings, start=True):
    with tempfile.TemporaryDirectory(prefix="bot-") as scratch:
        bot = Bot(Path(scratch), settings)
        try:
            if start:
                bot.start()
            yield bot
        finally:
            if bot.process:
                bot.kill()  # a clean stop takes seconds, and has tests of its own


def for_gitea(gitea, account):
    """The settings for a new bot account, whose token has the scopes that the manual names."""
    gitea.add_user(account)
    return {"PLACEMENT_FORGEJO_URL": gitea.url, "PLACEMENT_FORGEJO_TOKEN": gitea.new_token(account, TOKEN_SCOPES)}


def for_github(github):
    return {
        "PLACEMENT_GITHUB_APP_ID": github.app_id,
        "PLACEMENT_GITHUB_PRIVATE_KEY": github.private_key,
        "PLACEMENT_GITHUB_API_URL": github.api_url,
        "PLACEMENT_WEBHOOK_SECRET": github.webhook_secret,
    }
