"""The HTTP routes. A delivery is verified and stored; the work comes later."""

import asyncio
import logging
from collections.abc import Collection

from aiohttp import web
from dbos import error as dbos_error
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from bot.forges.jobs import MalformedEvent
from bot.forges.registry import FORGES
from bot.server import logs, metrics
from bot.server.queue import Queue
from bot.server.store import Store
from bot.support import limits

log = logging.getLogger(__name__)

_NO_DATABASE = "the database cannot be written"
_STORE_SECONDS = 8  # a forge waits for 10 at most


def application(secret: str, forges: Collection[str], queue: Queue, store: Store) -> web.Application:
    async def webhook(request: web.Request) -> web.Response:
        forge = next(name for name, kind in FORGES.items() if kind.webhook.is_sender(request.headers))
        delivery = request.headers.get(FORGES[forge].webhook.delivery_header, "")
        with metrics.WEBHOOK_SECONDS.time(), logs.context(delivery=delivery[:100]):
            status, text = await receive(request, forge)
            log.log({200: logging.DEBUG, 202: logging.INFO}.get(status, logging.WARNING), "delivery: %s", text)
        metrics.DELIVERIES.labels(forge, status).inc()
        return web.Response(status=status, text=text + "\n")

    async def receive(request: web.Request, forge: str) -> tuple[int, str]:
        if request.content_type != "application/json":
            return 415, "set the webhook's content type to application/json"
        try:
            body = None if (request.content_length or 0) > limits.WEBHOOK_BYTES else await request.read()
        except web.HTTPRequestEntityTooLarge:
            body = None
        if body is None:
            return 413, f"larger than the limit of {limits.WEBHOOK_BYTES // limits.MIB} MiB"
        signer = FORGES[forge].webhook.signer(request.headers, body, secret)
        if signer is None:
            return (
                401,
                "the signature is missing or wrong; the webhook's secret must come from PLACEMENT_WEBHOOK_SECRET",
            )
        if forge not in forges:
            return 400, f"the bot has no credentials for {forge}"
        try:
            job = FORGES[forge].webhook.job_for(request.headers, body)
        except MalformedEvent as error:
            return 400, str(error)
        if job is None:
            return 200, "nothing to do"
        job = job._replace(owner=signer.owner)
        if not store.is_in_place():
            return 503, "the database's file is gone; restart the bot"
        try:
            await asyncio.wait_for(queue.add(job), _STORE_SECONDS)
        except (TimeoutError, SQLAlchemyError, dbos_error.DBOSException) as error:
            log.warning("could not store the job: %s", getattr(error, "orig", type(error).__name__))
            return 503, _NO_DATABASE
        return 202, f"queued as {job.id}"

    async def healthz(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(request: web.Request) -> web.Response:
        if await store.is_ready():
            return web.Response(text="ok\n")
        return web.Response(status=503, text=_NO_DATABASE + "\n")

    async def exposition(request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    # A compressed body is not what the forge signed, and could be a bomb.
    app = web.Application(client_max_size=limits.WEBHOOK_BYTES, handler_args={"auto_decompress": False})
    app.router.add_post("/webhook", webhook)
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", exposition)])
    return app
