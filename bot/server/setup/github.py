"""Create the GitHub App by the manifest flow: a browser posts the manifest to GitHub, and brings back a code."""

import asyncio
import base64
import json
import secrets
import socket
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from aiohttp import web

from bot.forges.base import ForgeError
from bot.forges.github import API_URL, web_url
from bot.forges.http import Api, new_session
from bot.server.setup import envfile
from bot.support import yamlio
from bot.support.errors import UserError
from bot.support.shipped import shipped

_PAGE = "<!doctype html><meta charset=utf-8><title>placement-bot</title><body style='font: 1.2em sans-serif'>{}"


class NewApp(NamedTuple):
    webhook_url: str
    name: str | None = None
    organization: str | None = None
    api_url: str = API_URL


def manifest() -> dict[str, Any]:
    path = shipped("app.yaml")
    return dict(yamlio.load_all(path.read_text("utf-8"), path.name)[0])


async def create_app(new: NewApp, env_file: Path, port: int, say: Callable[[str], None]) -> None:
    saved = envfile.read(env_file)
    if "PLACEMENT_GITHUB_APP_ID" in saved:
        raise UserError(f"{env_file} already holds a GitHub App, whose key would be lost. Choose another --env-file")
    envfile.update(env_file, {})  # GitHub hands out the key once, so learn now whether it can be saved
    app = await _register(new, env_file, port, say)
    say(f"Created the App {app['name']}, and saved its credentials in {env_file}.")
    if "PLACEMENT_WEBHOOK_SECRET" in saved:
        say("GitHub chose a new webhook secret. Run `placement-bot setup forgejo` again to give Forgejo the same.")
    say(f"Install it on your repositories: {_install_url(app)}")


async def _register(new: NewApp, env_file: Path, port: int, say: Callable[[str], None]) -> Any:
    # Whoever knows the state can hand us an App, so the page that holds it has a secret address too.
    state = secrets.token_urlsafe(24)
    created: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
    listener = socket.create_server(("127.0.0.1", port))
    here = f"http://127.0.0.1:{listener.getsockname()[1]}"

    async def start(_: web.Request) -> web.Response:
        return _page(_form(new, f"{here}/created", state))

    async def finish(request: web.Request) -> web.Response:
        if not secrets.compare_digest(request.query.get("state", "").encode(), state.encode()):
            return _page("This answer belongs to another run of <code>placement-bot setup github</code>.", 400)
        try:
            app = await _convert(new.api_url, request.query.get("code", ""))
        except ForgeError as error:
            say(f"GitHub did not hand over the App: {error}. Reload the page to try again.")
            return _page(f"GitHub did not hand over the App: {escape(str(error))}. Reload to try again.", 502)
        envfile.update(env_file, _credentials(app, new.api_url))
        created.set_result(app)
        return _page(f"The App is ready. <a href='{escape(_install_url(app))}'>Install it on your repositories</a>.")

    server = web.Application()
    server.add_routes([web.get(f"/start/{state}", start), web.get("/created", finish)])
    runner = web.AppRunner(server, access_log=None)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        say(f"Open this address in a browser that is signed in to GitHub: {here}/start/{state}")
        return await created
    finally:
        await runner.cleanup()


def _form(new: NewApp, redirect_url: str, state: str) -> str:
    fields: dict[str, Any] = manifest() | {
        "url": new.webhook_url.removesuffix("/webhook"),
        "hook_attributes": {"url": new.webhook_url},
        "redirect_url": redirect_url,
    }
    fields["name"] = new.name or fields["name"]
    owner = f"/organizations/{quote(new.organization, safe='')}" if new.organization else ""
    action = f"{web_url(new.api_url)}{owner}/settings/apps/new?state={state}"
    permissions = ", ".join(f"{name}: {level}" for name, level in fields["default_permissions"].items())
    return (
        f"<p>The App sends its events to {escape(new.webhook_url)}, and asks for {escape(permissions)}.</p>"
        f'<form method="post" action="{escape(action)}">'
        f'<input type="hidden" name="manifest" value="{escape(json.dumps(fields))}">'
        "<button>Continue on GitHub</button></form>"
    )


async def _convert(api_url: str, code: str) -> Any:
    async with new_session() as session:
        return await Api(session, api_url).send("POST", f"/app-manifests/{quote(code, safe='')}/conversions")


def _credentials(app: Any, api_url: str) -> dict[str, str]:
    return {
        "PLACEMENT_WEBHOOK_SECRET": app["webhook_secret"] or "",
        "PLACEMENT_GITHUB_APP_ID": str(app["id"]),
        "PLACEMENT_GITHUB_PRIVATE_KEY": base64.b64encode(app["pem"].encode()).decode(),
    } | ({} if api_url == API_URL else {"PLACEMENT_GITHUB_API_URL": api_url})


def _install_url(app: Any) -> str:
    return f"{app['html_url']}/installations/new"


def _page(body: str, status: int = 200) -> web.Response:
    return web.Response(text=_PAGE.format(body), content_type="text/html", status=status)
