"""GitHub as an App: a short-lived token for each repository, cached until it nears expiry."""

import base64
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from datetime import datetime
from functools import partial

import aiohttp
from gidgethub.apps import get_jwt
from jwt import PyJWTError

from bot.forges.base import Forge, Refused, Repo
from bot.forges.github.repository import API_URL, PAGING, GitHubRepository, web_url
from bot.forges.http import Api, Throttle
from bot.forges.kind import Credentials
from bot.forges.rest import Account
from bot.support.environment import checked_url, variable, variable_pair
from bot.support.errors import UserError

log = logging.getLogger(__name__)

VARIABLES = ("PLACEMENT_GITHUB_APP_ID", "PLACEMENT_GITHUB_PRIVATE_KEY")
_MARGIN_SECONDS = 600  # enough for a fetch that starts with the token


def read_credentials(environment: Mapping[str, str]) -> Credentials | None:
    app_id, key = variable_pair(*VARIABLES, environment)
    if not app_id:
        return None
    key = key.replace("\\n", "\n")  # an env file holds it on one line
    try:
        key = key if "-----" in key else base64.b64decode(key).decode()
        get_jwt(app_id=app_id, private_key=key)
    except (PyJWTError, ValueError, TypeError, AttributeError):
        raise UserError(
            "PLACEMENT_GITHUB_PRIVATE_KEY is not an RSA private key in PEM form, or base64 of one. "
            "For a path, use PLACEMENT_GITHUB_PRIVATE_KEY_FILE"
        ) from None
    url = variable("PLACEMENT_GITHUB_API_URL", environment) or API_URL
    return Credentials(checked_url("PLACEMENT_GITHUB_API_URL", url), key, app_id)


class GitHubApp:
    def __init__(self, session: aiohttp.ClientSession, credentials: Credentials) -> None:
        self._session, (self._api_url, self._private_key, self._app_id) = session, credentials
        self.api = Api(session, self._api_url, self._app_token)
        self._tokens: dict[tuple[int | None, int | None], tuple[str, float]] = {}
        self._throttles: defaultdict[int | None, Throttle] = defaultdict(Throttle)  # one for each installation
        self._account = Account(self.api, "/app")

    def open(self, repo: Repo) -> Forge:
        api = self._installation_api(repo.installation, repo.id)
        return GitHubRepository(api, web_url(self._api_url), repo.name, self._account)

    def _installation_api(self, installation: int | None, repository: int | None = None) -> Api:
        """The API with a token for that repository alone, or for the whole installation."""
        token = partial(self._token, installation, repository)

        def forget_token() -> None:
            self._tokens.pop((installation, repository), None)

        return Api(self._session, self._api_url, token, self._throttles[installation], forget_token)

    async def repositories(self, *, with_pulls: bool) -> AsyncIterator[Repo]:
        async for installation in self.api.pages("/app/installations", PAGING):
            api = self._installation_api(installation["id"])
            try:
                async for listed in api.pages("/installation/repositories", PAGING, "repositories"):
                    # That count includes pull requests.
                    if (listed["open_issues_count"] or not with_pulls) and not listed["archived"]:
                        yield Repo("github", listed["id"], listed["full_name"], installation["id"])
            except Refused as refusal:  # such as a suspended installation
                log.warning("cannot list the repositories of installation %s: %s", installation["id"], refusal)

    async def _app_token(self) -> str:
        return get_jwt(app_id=self._app_id, private_key=self._private_key)

    async def _token(self, installation: int | None, repository: int | None) -> str:
        token, expiry = self._tokens.get((installation, repository), ("", 0))
        now = time.time()
        if expiry - now < _MARGIN_SECONDS:
            scope = {"repository_ids": [repository]} if repository else {}
            path = f"/app/installations/{installation}/access_tokens"
            granted = await self.api.send("POST", path, scope, repeatable=True)
            token, expiry = granted["token"], datetime.fromisoformat(granted["expires_at"]).timestamp()
            self._tokens = {key: kept for key, kept in self._tokens.items() if kept[1] > now}
            self._tokens[installation, repository] = token, expiry
        return token
