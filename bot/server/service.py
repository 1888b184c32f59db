"""Start the server's parts, serve until a signal comes, and stop cleanly."""

import asyncio
import contextlib
import logging
import secrets
import signal
import socket
from collections.abc import Iterator
from functools import partial

from aiohttp import web

from bot.forges.base import ForgeDown, Refused
from bot.forges.http import new_session
from bot.forges.jobs import Job
from bot.forges.registry import FORGES
from bot.git import Repository
from bot.server import logs, metrics, upkeep
from bot.server.clones import Clones, try_lock
from bot.server.commands.answer import answer_comment
from bot.server.database import open_database
from bot.server.inventories import read_grants
from bot.server.pushes import review_push
from bot.server.queue import Queue
from bot.server.settings import Settings
from bot.server.settling import review_pull
from bot.server.store import DatabaseDown, Store
from bot.server.watching import watch
from bot.server.webhook import application
from bot.server.worker import FORK_SERVER
from bot.server.workspace import Services, Workspace
from bot.support import process, tools
from bot.support.errors import MachineFault, UserError

log = logging.getLogger(__name__)

_WORK = {"pull": review_pull, "comment": answer_comment, "push": review_push, "watch": watch}


async def serve(settings: Settings, host: str, port: int) -> None:
    logs.configure(settings.log_level, settings.secrets)
    grants = read_grants(settings)
    Repository(".").git("--version")  # fails with advice where there is no git
    tools.find("helm")
    if not process.bubblewrap():
        log.info("bubblewrap is not usable here: renderers run without a network and file jail; the other guards hold")
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async with contextlib.AsyncExitStack() as stack:
        FORK_SERVER.start()  # it imports while the database is opened
        stack.callback(FORK_SERVER.stop)
        store = Store(open_database(settings.database_url))
        replica = stack.enter_context(_identity(settings, store))
        if settings.has_replicas:
            await store.heartbeat(replica)
        await store.forget_grants_but(grants)
        session = await stack.enter_async_context(new_session(metrics.forge_trace()))
        clones = Clones(settings.data_dir / "repositories")
        clients = {name: FORGES[name].client(session, each) for name, each in settings.forges.items()}
        services = Services(clients, store, clones, grants, settings.offline, settings.watch_seconds)
        queue = Queue(settings, replica, partial(_work, services))
        await queue.start()
        stack.push_async_callback(queue.stop)
        for chore in upkeep.chores(settings, replica, services, queue):
            stack.callback(asyncio.create_task(chore).cancel)
        app = application(settings.webhook_secret, clients, queue, store)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=3)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, host, port).start()
        log.info("listening on %s port %d for %s", *runner.addresses[0][:2], " and ".join(clients))
        await stop.wait()
        log.info("stopping")


async def _work(services: Services, job: Job) -> None:
    if job.repo.forge not in services.clients:
        raise ForgeDown(f"this replica has no credentials for {job.repo.forge}")
    space = Workspace(services, job)
    try:
        async with space:
            if job.owner and job.owner != (await space.forge.details()).owner:
                log.warning("the delivery was signed for an organisation that does not own the repository")
            else:
                await _WORK[job.kind](space)
    except OSError as error:
        raise MachineFault(str(error)) from error
    except Refused as refusal:
        # A token that has expired will be replaced, and the job should be there then.
        if refusal.status == 401:
            raise ForgeDown(str(refusal)) from refusal
        raise


@contextlib.contextmanager
def _identity(settings: Settings, store: Store) -> Iterator[str]:
    """The name under which this process takes jobs. Two processes with one name would each run them."""
    if settings.has_replicas:
        replica = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        try:
            yield replica
        finally:
            with contextlib.suppress(DatabaseDown):
                store.leave(replica)
        return
    (lock := settings.data_dir / "serve.lock").touch()
    with try_lock(lock) as is_locked:
        if not is_locked:
            raise UserError(f"another server uses {lock.parent}. For several replicas, set PLACEMENT_DATABASE_URL")
        yield "local"
