"""Check all that the server or the command line depends on, and say what to do. Nothing is changed on a forge."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from bot.clusters.live import observe
from bot.clusters.loading import load_cluster
from bot.config import NAME
from bot.downloads.probe import try_hosts
from bot.forges.http import run_with_session
from bot.forges.kind import ForgeKind
from bot.forges.registry import FORGES
from bot.git import Repository
from bot.model.options import LiveCluster, Options, offline_in
from bot.nomad.clients import NomadCluster
from bot.review.select.revisions import Revisions
from bot.server import settings
from bot.server.database import check_database
from bot.server.inventories import read_grants
from bot.support import process, tools
from bot.support.dirs import data_dir
from bot.support.errors import ClusterUnreachable, FileError, UserError
from bot.support.health import Diagnosis, Health
from bot.support.words import counted

_OF_A_SERVER = tuple(f"PLACEMENT_{each.upper()}" for each in ("webhook_secret", "database_url", *FORGES))


def examine(repo: Path | None) -> Iterator[tuple[str, Health, str]]:
    """The subject, health and detail of each check, as soon as it is known. One failure does not stop the rest."""
    is_server = any(name.startswith(_OF_A_SERVER) and value for name, value in os.environ.items())
    if repo is None and not is_server and Path(NAME).exists():
        repo = Path()
    of_server: dict[str, Callable[[], Iterable[Diagnosis]]] = {
        "database": _database,
        "live": _live_inventories,
        **{name: partial(_forge, kind) for name, kind in FORGES.items()},
    }
    checks: dict[str, Callable[[], Iterable[Diagnosis]]] = {
        "settings": _settings if is_server else _no_server,
        "git": _git,
        "helm": partial(_renderer, "helm", "version", "--short"),
        "kustomize": partial(_renderer, "kustomize", "version"),
        "sandbox": _sandbox,
        "data": _data,
        **(of_server if is_server else {}),
        **({"config": partial(_config, repo), "inventory": partial(_inventories, repo)} if repo else {}),
        "chart host": partial(_chart_hosts, repo, is_server),
    }
    told: set[str] = set()  # a bad variable fails the settings, and then the check that needs it
    for subject, check in checks.items():
        try:
            for health, detail in check():
                yield subject, health, detail
        except (UserError, OSError, process.LimitExceeded) as error:
            if str(error) not in told:
                told.add(str(error))
                yield subject, Health.FAILED, str(error)


def _settings() -> Iterator[Diagnosis]:
    read_grants(settings.read_settings())
    yield Health.OK, "complete"


def _no_server() -> Iterator[Diagnosis]:
    yield Health.OK, "no server is set up, so this checks the command line; `placement-bot setup` connects one"


def _config(repo: Path) -> Iterator[Diagnosis]:
    revisions = Revisions.of_one(repo, None, Options())
    if revisions.head.exists(NAME):
        yield Health.OK, f"{NAME} is valid"
    else:
        yield Health.WARNING, f"there is no {NAME}; `placement-bot init` writes one"


def _inventories(repo: Path) -> Iterator[Diagnosis]:
    revisions = Revisions.of_one(repo, None, Options())
    for entry in revisions.head_config.clusters:
        try:
            cluster = None if entry.inventory else load_cluster(entry, revisions.head, Options())
        except FileError as error:
            yield Health.FAILED, f"{entry.name}: {error}"
            continue
        if cluster:
            nodes = cluster.clients if isinstance(cluster, NomadCluster) else cluster.nodes
            pools = sum(each.is_pool for each in nodes)
            yield Health.OK, f"{entry.name}: {counted(len(nodes) - pools, 'node')}, {counted(pools, 'pool')}"
        elif entry.inventory:
            yield Health.OK, f"{entry.name}: it is kept on the server, and was not read"
        else:
            yield Health.WARNING, f"{entry.name}: it has none, so no selector is matched against its nodes"
    if not revisions.head_config.clusters:
        yield Health.WARNING, "no cluster is listed, so no selector is matched against a node"


def _live_inventories() -> Iterator[Diagnosis]:
    grants = read_grants(settings.read_settings()).values()
    live = {name: each for granted in grants for name, each in granted.items() if isinstance(each, LiveCluster)}
    for name, cluster in live.items():
        try:
            found = observe(cluster)
        except ClusterUnreachable as error:
            yield Health.FAILED, f"{name}: {error}"
        else:
            said = " ".join((f"{name} has {counted(len(found.nodes), 'node')}.", *found.notes))
            yield Health.WARNING if found.notes else Health.OK, said


def _git() -> Iterator[Diagnosis]:
    yield Health.OK, Repository(".").git("--version").strip()


def _renderer(name: str, *arguments: str) -> Iterator[Diagnosis]:
    """Run Helm or Kustomize as a review does, since a wrapper script may fail in the empty environment."""
    program = tools.find(name)
    with tempfile.TemporaryDirectory() as directory:
        output = process.run_confined(program, arguments, Path(directory))
    if output.code:
        cause = output.stderr.strip().partition("\n")[0] or f"exit status {output.code}"
        raise UserError(f"{program} does not run: {cause}. Name another with PLACEMENT_{name.upper()}")
    yield Health.OK, f"{output.stdout.strip()} at {program}"


def _sandbox() -> Iterator[Diagnosis]:
    if process.bubblewrap():
        yield Health.OK, "bubblewrap keeps renderers from the network and from other files"
    else:
        yield Health.WARNING, "bubblewrap is missing, off, or may not create namespaces here; the other guards hold"


def _data() -> Iterator[Diagnosis]:
    directory = data_dir()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise UserError(
            f"user {os.getuid()} cannot write in {directory}: {error.strerror}. Set PLACEMENT_DATA_DIR"
        ) from None
    yield Health.OK, f"{directory} is writable"


def _database() -> Iterator[Diagnosis]:
    url = settings.database_url()
    version = check_database(url)
    state = f"schema version {version}" if version else "empty; the server sets it up when it starts"
    yield Health.OK, f"{'SQLite' if url.startswith('sqlite') else 'PostgreSQL'}, {state}"


def _forge(kind: ForgeKind) -> list[Diagnosis]:
    credentials = kind.read_credentials(os.environ)
    return run_with_session(kind.diagnose, credentials) if credentials else []


def _chart_hosts(repo: Path | None, is_server: bool) -> Iterator[Diagnosis]:
    if offline_in(os.environ):
        yield Health.OK, "none was tried, since PLACEMENT_OFFLINE is set"
        return
    checked = try_hosts(Repository(repo).tree("HEAD") if repo else None, restrict=is_server)
    for each in checked:
        yield Health.OK if each.ok else Health.FAILED, f"{each.host}: {each.detail}"
    if not checked:
        yield Health.OK, "the repository uses none" if repo else "none is listed; --repo DIR tries a repository's own"
