"""`setup` and `doctor` for GitHub. The App is created by a browser that posts `app.yaml` and brings back a code."""

import asyncio
import base64
import json
import secrets
import socket
from argparse import ArgumentParser, Namespace
from html import escape
from typing import Any
from urllib.parse import quote

from aiohttp import ClientSession, web

from bot.forges import envfile
from bot.forges.base import ForgeError, Refused
from bot.forges.github.app import GitHubApp
from bot.forges.github.repository import API_URL, PAGING, web_url
from bot.forges.http import Api
from bot.forges.kind import Credentials
from bot.support import yamlio
from bot.support.environment import checked_port, checked_url
from bot.support.errors import UserError
from bot.support.health import Diagnosis, Health
from bot.support.shipped import shipped
from bot.support.words import counted, listed

_LEVELS = ("read", "write", "admin")
# What the App can review without, and what is then lost.
_OPTIONAL = {
    "contents: write": "/placement fix",
    "issues: write": "the watch's issue",
    "merge_queues: read": "the merge queue",
    "the event merge_group": "the merge queue",
    "the event pull_request_review_comment": "commands in inline threads",
}
_PAGE = "<!doctype html><meta charset=utf-8><title>placement-bot</title><body style='font: 1.2em sans-serif'>{}"


def manifest() -> dict[str, Any]:
    path = shipped("app.yaml")
    return dict(yamlio.load_all(path.read_text("utf-8"), path.name)[0])


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--org", help="the organisation that will own the App (default: your account)")
    parser.add_argument("--name", help="the App's name, which must be unique on GitHub")
    parser.add_argument("--api-url", default=API_URL, help="for Enterprise: https://HOST/api/v3")
    parser.add_argument("--port", type=int, default=0, help="the loopback port for the browser (default: any)")


async def set_up(session: ClientSession, flags: Namespace) -> None:
    flags.api_url, flags.port = checked_url("--api-url", flags.api_url), checked_port(flags.port)
    env_file, saved = flags.env_file, envfile.read(flags.env_file)
    if "PLACEMENT_GITHUB_APP_ID" in saved:
        raise UserError(f"{env_file} already holds a GitHub App, whose key would be lost. Choose another --env-file")
    envfile.update(env_file, {})  # GitHub hands out the key once, so learn now whether it can be saved
    app = await _register(session, flags)
    print(f"Created the App {app['name']}, and saved its credentials in {env_file}.")
    if "PLACEMENT_WEBHOOK_SECRET" in saved:
        print("GitHub chose a new webhook secret. Run `placement-bot setup forgejo` again to give Forgejo the same.")
    print(f"Install it on your repositories: {_install_url(app)}")


async def _register(session: ClientSession, flags: Namespace) -> Any:
    # Whoever knows the state can hand us an App, so the page that holds it has a secret address too.
    state = secrets.token_urlsafe(24)
    created: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
    listener = socket.create_server(("127.0.0.1", flags.port))
    here = f"http://127.0.0.1:{listener.getsockname()[1]}"

    async def start(_: web.Request) -> web.Response:
        return _page(_form(flags, f"{here}/created", state))

    async def finish(request: web.Request) -> web.Response:
        if not secrets.compare_digest(request.query.get("state", "").encode(), state.encode()):
            return _page("This answer belongs to another run of <code>placement-bot setup github</code>.", 400)
        code = quote(request.query.get("code", ""), safe="")
        try:
            app = await Api(session, flags.api_url).send("POST", f"/app-manifests/{code}/conversions")
        except ForgeError as error:
            print(f"GitHub did not hand over the App: {error}. Reload the page to try again.", flush=True)
            return _page(f"GitHub did not hand over the App: {escape(str(error))}. Reload to try again.", 502)
        envfile.update(flags.env_file, _credentials(app, flags.api_url))
        created.set_result(app)
        return _page(f"The App is ready. <a href='{escape(_install_url(app))}'>Install it on your repositories</a>.")

    server = web.Application()
    server.add_routes([web.get(f"/start/{state}", start), web.get("/created", finish)])
    runner = web.AppRunner(server, access_log=None)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        print(f"Open this address in a browser that is signed in to GitHub: {here}/start/{state}", flush=True)
        return await created
    finally:
        await runner.cleanup()


def _form(flags: Namespace, redirect_url: str, state: str) -> str:
    fields: dict[str, Any] = manifest() | {
        "url": flags.url.removesuffix("/webhook"),
        "hook_attributes": {"url": flags.url},
        "redirect_url": redirect_url,
    }
    fields["name"] = flags.name or fields["name"]
    owner = f"/organizations/{quote(flags.org, safe='')}" if flags.org else ""
    action = f"{web_url(flags.api_url)}{owner}/settings/apps/new?state={state}"
    permissions = ", ".join(f"{name}: {level}" for name, level in fields["default_permissions"].items())
    return (
        f"<p>The App sends its events to {escape(flags.url)}, and asks for {escape(permissions)}.</p>"
        f'<form method="post" action="{escape(action)}">'
        f'<input type="hidden" name="manifest" value="{escape(json.dumps(fields))}">'
        "<button>Continue on GitHub</button></form>"
    )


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


async def diagnose(session: ClientSession, credentials: Credentials) -> list[Diagnosis]:
    api = GitHubApp(session, credentials).api
    try:
        app = await api.get("/app")
    except Refused as refusal:
        raise UserError(f"GitHub refuses the App ({refusal}). Check its id, its key and this machine's clock") from None
    installations = [each async for each in api.pages("/app/installations", PAGING)]
    lacking = _lacking(app["permissions"]) + [
        f"the event {event}" for event in manifest()["default_events"] if event not in app["events"]
    ]
    if lacking:
        return [_diagnosis("the App lacks", lacking, "Add that under its Permissions & events")]
    if not installations:
        return [(Health.WARNING, f"the App is installed nowhere. Install it at {_install_url(app)}")]
    return [
        _diagnosis(f"installation {each['id']} has not accepted", lacking, f"See {each['html_url']}")
        for each in installations
        if (lacking := _lacking(each["permissions"]))
    ] or [(Health.OK, f"the App {app['slug']}, with {counted(len(installations), 'installation')}")]


def _lacking(granted: Any) -> list[str]:
    needed = {("contents", "read"), ("issues", "read"), *manifest()["default_permissions"].items()}
    return sorted(f"{name}: {at}" for name, at in needed if granted.get(name) not in _LEVELS[_LEVELS.index(at) :])


def _diagnosis(subject: str, lacking: list[str], advice: str) -> Diagnosis:
    fault = f"{subject} {', '.join(lacking)}"
    if not _OPTIONAL.keys() >= set(lacking):
        return Health.FAILED, f"{fault}. {advice}"
    lost = listed(dict.fromkeys(_OPTIONAL[each] for each in lacking))
    return Health.WARNING, f"{fault}. Reviews go on, without {lost}. {advice}"
