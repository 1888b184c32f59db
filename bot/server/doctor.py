"""Try all that the server depends on, and say what to do about what fails. Nothing is changed on a forge."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bot.downloads.probe import try_hosts
from bot.forges.base import ForgeError, Refused
from bot.forges.forgejo import Forgejo
from bot.forges.github import PAGING
from bot.forges.github_app import GitHubApp
from bot.forges.http import new_session
from bot.git import Repository
from bot.server import settings
from bot.server.database import check_database
from bot.server.inventories import read_grants
from bot.server.setup.forgejo import check_token
from bot.server.setup.github import manifest
from bot.support import process, tools
from bot.support.dirs import data_dir
from bot.support.errors import UserError
from bot.support.words import counted

_LEVELS = ("read", "write", "admin")


class Health(StrEnum):
    OK = "ok"
    WARNING = "warn"  # the server runs, and does less than it could
    FAILED = "FAIL"


class Result(NamedTuple):
    subject: str
    health: Health
    detail: str


Found = tuple[Health, str]


def examine(repo: Path | None) -> Iterator[Result]:
    """Each result as soon as it is known. One failure does not stop the rest."""
    checks: dict[str, Callable[[], Iterable[Found]]] = {
        "settings": _settings,
        "git": _git,
        "helm": partial(_renderer, "helm", "version", "--short"),
        "kustomize": partial(_renderer, "kustomize", "version"),
        "sandbox": _sandbox,
        "data": _data,
        "database": _database,
        "forgejo": lambda: asyncio.run(_forgejo()),
        "github": lambda: asyncio.run(_github()),
        "chart host": partial(_chart_hosts, repo),
    }
    told: set[str] = set()  # a bad variable fails the settings, and then the check that needs it
    for subject, check in checks.items():
        try:
            for health, detail in check():
                yield Result(subject, health, detail)
        except (UserError, ForgeError, OSError, process.LimitExceeded) as error:
            if str(error) not in told:
                told.add(str(error))
                yield Result(subject, Health.FAILED, str(error))


def _settings() -> Iterator[Found]:
    chosen = settings.read_settings()
    read_grants(chosen)
    yield Health.OK, "complete"


def _git() -> Iterator[Found]:
    if not shutil.which("git"):
        raise UserError("git is not on PATH; install it")
    yield Health.OK, subprocess.run(["git", "--version"], capture_output=True, text=True, check=False).stdout.strip()


def _renderer(name: str, *arguments: str) -> Iterator[Found]:
    """Run as a review would run it, since a wrapper script may not survive the empty environment."""
    program = tools.find(name)
    with tempfile.TemporaryDirectory() as directory:
        output = process.run_confined(program, arguments, Path(directory))
    if output.code:
        cause = output.stderr.strip().partition("\n")[0] or f"exit status {output.code}"
        raise UserError(f"{program} does not run: {cause}. Name another with PLACEMENT_{name.upper()}")
    yield Health.OK, f"{output.stdout.strip()} at {program}"


def _sandbox() -> Iterator[Found]:
    if process.bubblewrap():
        yield Health.OK, "bubblewrap keeps renderers from the network and from other files"
    else:
        yield Health.WARNING, "bubblewrap is missing, off, or may not create namespaces here; the other guards hold"


def _data() -> Iterator[Found]:
    directory = data_dir()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise UserError(
            f"user {os.getuid()} cannot write in {directory}: {error.strerror}. Set PLACEMENT_DATA_DIR"
        ) from None
    yield Health.OK, f"{directory} is writable"


def _database() -> Iterator[Found]:
    url = settings.database_url()
    version = check_database(url)
    state = f"schema version {version}" if version else "empty; the server sets it up when it starts"
    yield Health.OK, f"{'SQLite' if url.startswith('sqlite') else 'PostgreSQL'}, {state}"


async def _forgejo() -> list[Found]:
    account = settings.forgejo_account()
    if not account:
        return []
    async with new_session() as session:
        forge = Forgejo(session, account.url, account.token)
        login = await check_token(forge)
        writable = [each async for each in forge.api.pages("/user/repos", {"limit": 50, "page": 1})]
    if not any(each["permissions"]["push"] for each in writable):
        return [(Health.WARNING, f"{login} can write to no repository. Add it to those that it should review")]
    return [(Health.OK, f"{login} on {forge.url}, with the scopes that it needs")]


async def _github() -> list[Found]:
    credentials = settings.github_credentials()
    if not credentials:
        return []
    async with new_session() as session:
        api = GitHubApp(session, credentials.app_id, credentials.private_key, credentials.api_url).api
        try:
            app = await api.get("/app")
        except Refused as refusal:
            raise UserError(
                f"GitHub refuses the App ({refusal}). Check its id, its key and this machine's clock"
            ) from None
        installations = [each async for each in api.pages("/app/installations", PAGING)]
    events = [f"the event {event}" for event in manifest()["default_events"] if event not in app["events"]]
    if lacking := _lacking(app["permissions"]) + events:
        return [(Health.FAILED, f"the App lacks {', '.join(lacking)}. Add that under its Permissions & events")]
    if not installations:
        return [(Health.WARNING, f"the App is installed nowhere. Install it at {app['html_url']}/installations/new")]
    return [
        (Health.FAILED, f"installation {each['id']} has not accepted {', '.join(lacking)}. See {each['html_url']}")
        for each in installations
        if (lacking := _lacking(each["permissions"]))
    ] or [(Health.OK, f"the App {app['slug']}, with {counted(len(installations), 'installation')}")]


def _lacking(granted: Any) -> list[str]:
    needed = manifest()["default_permissions"].items()
    return [f"{name}: {level}" for name, level in needed if granted.get(name) not in _LEVELS[_LEVELS.index(level) :]]


def _chart_hosts(repo: Path | None) -> Iterator[Found]:
    checked = try_hosts(Repository(repo).tree("HEAD") if repo else None)
    for each in checked:
        yield Health.OK if each.ok else Health.FAILED, f"{each.host}: {each.detail}"
    if not checked:
        yield Health.OK, "the repository uses none" if repo else "none is listed; --repo DIR tries a repository's own"
