"""The manual's pages on the server say what the code does."""

import re
from pathlib import Path

from bot.forges.forgejo import client
from bot.forges.github import app
from bot.report.rendering import render
from bot.server import metrics, settings
from bot.server.commands.actions import ACTIONS
from bot.server.commands.overrides import values_of
from bot.server.commands.parser import parse
from bot.server.inventories import read_grants
from bot.support import limits
from tests.support.running import for_github

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS, OPERATION, SECURITY = ((DOCS / f"{name}.md").read_text() for name in ("commands", "operation", "security"))


def blocks(page, language):
    return [text for _, text in re.findall(rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$", page)]


def test_every_limit_is_stated_with_its_value():
    stated = dict(re.findall(r"(?m)^\| `([A-Z_]+)` \| (.*?) \|", SECURITY))
    assert stated == {
        name: f"{value // limits.MIB:,} MiB" if name.endswith("_BYTES") else f"{value:,}"
        for name, value in vars(limits).items()
        if name.isupper() and name != "MIB"
    }


def test_every_variable_and_metric_is_listed():
    sources = "".join(Path(each.__file__).read_text() for each in (settings, metrics, app, client))
    names = set(re.findall(r'(?i)"(placement_\w+)"', sources))
    assert {"PLACEMENT_WORKERS", "PLACEMENT_GITHUB_APP_ID", "PLACEMENT_FORGEJO_URL", "placement_jobs_total"} <= names
    assert [name for name in names if f"`{name}`" not in OPERATION] == []


def test_every_command_is_listed_with_who_may_give_it():
    listed = dict(re.findall(r"(?m)^\| `/placement ([\w-]+).*\| (\w+) \|$", COMMANDS))
    assert listed == {name: action.needs.name.lower() for name, action in ACTIONS.items()}
    assert re.findall(r"`/placement ([\w-]+)", render("server/help.md.j2")) == list(ACTIONS)


def test_the_examples_of_commands_are_understood():
    ack, words, block = (command for text in blocks(COMMANDS, "text") for command in parse(text))
    assert (ack.name, ack.argument) == ("ack", "a1b2c3 needs the USB stick")
    assert values_of(block) == {"worker": {"nodeSelector": None}}
    more = {"nodeSelector": {"kubernetes.io/arch": "arm64"}, "tolerations": [{"operator": "Exists"}]}
    assert values_of(words) == values_of(block) | more


def test_the_example_of_an_index_grants_its_inventory(github, tmp_path):
    (tmp_path / "index.yaml").write_text(blocks(OPERATION, "yaml")[0])
    (tmp_path / "work-nodes.yaml").touch()
    read = settings.read_settings(for_github(github) | {"PLACEMENT_INVENTORIES": str(tmp_path / "index.yaml")})
    assert read_grants(read) == {("github", "acme/charts"): {"work": tmp_path / "work-nodes.yaml"}}
