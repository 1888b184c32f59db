"""`setup` and `doctor` for Forgejo and Gitea: check the bot account's token, and add the webhook."""

import os
import re
import secrets
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from aiohttp import ClientSession

from bot.forges import envfile
from bot.forges.base import Refused
from bot.forges.forgejo.client import PAGING, TOKEN_SCOPES, WEBHOOK_EVENTS, Forgejo, read_credentials
from bot.forges.forgejo.webhook import secret_for
from bot.forges.http import Api
from bot.forges.kind import Credentials
from bot.support.environment import variable
from bot.support.errors import UserError
from bot.support.health import Diagnosis, Health

_SECRET = "PLACEMENT_WEBHOOK_SECRET"
_ADMIN_TOKEN = "PLACEMENT_FORGEJO_ADMIN_TOKEN"
# No endpoint tells a token its scopes. They are checked before the repository is looked up, and no owner can be
# named "-", so these calls change nothing: 403 without the scope, and 404 with it.
_PROBES = {
    "read:user": ("GET", "/user"),
    "write:repository": ("POST", "/repos/-/-/statuses/0"),
    "write:issue": ("POST", "/repos/-/-/issues/0/comments"),
}


async def check_token(forge: Forgejo) -> str:
    """The login of the token's account. Raises UserError if the token is unknown or lacks a scope."""
    missing = []
    for scope in TOKEN_SCOPES:
        try:
            await forge.api.send(*_PROBES[scope], repeatable=True)
        except Refused as refusal:
            if refusal.status == 401:
                raise UserError(f"{forge.url} does not know PLACEMENT_FORGEJO_TOKEN. {_new_token(forge)}") from None
            if refusal.status == 403:
                missing.append(scope)
    if missing:
        raise UserError(f"PLACEMENT_FORGEJO_TOKEN lacks {' and '.join(missing)}. {_new_token(forge)}")
    try:
        return (await forge.account.logins())[0]
    except Refused as refusal:
        raise UserError(f"PLACEMENT_FORGEJO_URL: no Forgejo or Gitea answers at {forge.url} ({refusal})") from None


async def diagnose(session: ClientSession, account: Credentials) -> list[Diagnosis]:
    forge = Forgejo(session, account)
    login = await check_token(forge)
    if not any([each["permissions"]["push"] async for each in forge.api.pages("/user/repos", PAGING)]):
        return [(Health.WARNING, f"{login} can write to no repository. Add it to those that it should review")]
    return [(Health.OK, f"{login} on {forge.url}, with the scopes that it needs")]


def add_flags(parser: ArgumentParser) -> None:
    parser.epilog = (
        "It reads PLACEMENT_FORGEJO_URL and PLACEMENT_FORGEJO_TOKEN. Adding a webhook takes an administrator: "
        "unless the bot's account is one, set PLACEMENT_FORGEJO_ADMIN_TOKEN too. That token is not saved."
    )
    parser.add_argument(
        "targets",
        nargs="+",
        type=_target,
        metavar="OWNER/REPO|ORG",
        help="a repository, or an organisation for all of its own",
    )


async def set_up(session: ClientSession, flags: Namespace) -> None:
    """Add the webhook to each repository or organisation. Running it again replaces the webhooks."""
    environment, env_file = _environment(flags.env_file), flags.env_file
    account = read_credentials(environment)
    if not account:
        raise UserError("set PLACEMENT_FORGEJO_URL, and PLACEMENT_FORGEJO_TOKEN to the token of the bot's account")
    secret = variable(_SECRET, environment) or secrets.token_hex(32)
    bot = Forgejo(session, account)
    login = await check_token(bot)
    print(f"The token belongs to {login}, and has the scopes that it needs.")
    for target in flags.targets:
        await _check_access(bot, login, target)
    # Saved first: a webhook whose secret was lost would be of no use.
    settings = {_SECRET: secret, "PLACEMENT_FORGEJO_URL": bot.url, "PLACEMENT_FORGEJO_TOKEN": account.secret}
    envfile.update(env_file, {name: value for name, value in settings.items() if f"{name}_FILE" not in environment})
    admin = Forgejo(session, account._replace(secret=variable(_ADMIN_TOKEN, environment) or account.secret))
    for target in flags.targets:
        verb = await _set_webhook(admin.api, target, flags.url, secret)
        print(f"{verb} the webhook of {target}, for {' and '.join(WEBHOOK_EVENTS)} events.")
    print(f"The bot's settings are in {env_file}. Commit a .placement.yaml, even an empty one, to opt a repository in.")


def _target(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", text):
        raise ArgumentTypeError(f"{text} is neither OWNER/REPO nor an organisation's name")
    return text


def _environment(env_file: Path) -> Mapping[str, str]:
    """The process's variables, over the saved ones. The saved secret wins, since other webhooks depend on it."""
    saved = envfile.read(env_file)
    return saved | dict(os.environ) | ({_SECRET: saved[_SECRET]} if saved.get(_SECRET) else {})


def _new_token(forge: Forgejo) -> str:
    return (
        f"As the bot's account, create one at {forge.url}/user/settings/applications with {', '.join(TOKEN_SCOPES)}. "
        "Give it access to all repositories: a token for specific ones cannot have read:user"
    )


async def _check_access(bot: Forgejo, login: str, target: str) -> None:
    if "/" not in target:
        print(f"{login} needs write access to each repository of {target} that it should review.")
        return
    repository = await bot.api.find(_path(target))
    if not repository:
        raise UserError(f"{target} does not exist, or {login} cannot see it. Add {login} to it with write access")
    if not repository["permissions"]["push"]:
        raise UserError(f"{login} cannot set a commit status in {target}. Add {login} to it with write access")


async def _set_webhook(api: Api, target: str, url: str, secret: str) -> str:
    hooks = f"{_path(target)}/hooks"
    try:
        own = secret_for(
            secret, "repository" if "/" in target else "organisation", (await api.get(_path(target)))["id"]
        )
        config = {"url": url, "content_type": "json", "secret": own}
        old = [hook async for hook in api.pages(hooks, PAGING) if hook["config"].get("url") == url]
        await api.send("POST", hooks, {"type": "gitea", "active": True, "events": WEBHOOK_EVENTS, "config": config})
        # Editing a webhook cannot change its secret.
        for hook in old:
            await api.send("DELETE", f"{hooks}/{hook['id']}")
    except Refused as refusal:
        if refusal.status == 404 and "/" not in target:
            raise UserError(f"there is no organisation {target}. Name a user's repository as {target}/NAME") from None
        scope = "write:repository" if "/" in target else "write:organization"
        raise UserError(
            f"cannot add a webhook to {target} ({refusal}). Set {_ADMIN_TOKEN} to a token of one of its "
            f"administrators, with the scope {scope}. It is used for this alone, and is not saved"
            + ("" if "/" in target else f". If {target} is a user, name each repository as {target}/NAME")
        ) from None
    return "Replaced" if old else "Added"


def _path(target: str) -> str:
    return f"/{'repos' if '/' in target else 'orgs'}/{quote(target)}"
