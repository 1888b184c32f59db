"""Calls to a forge's REST API, with retries, rate limits and pagination."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from gidgethub import sansio
from yarl import URL

from bot.forges.base import ForgeDown, Refused

T = TypeVar("T")
R = TypeVar("R")
Token = str | Callable[[], Awaitable[str]]  # or a function that returns a fresh one
Query = Mapping[str, str | int]

_PAUSES = (0, 0.2, 0.6, 1.8)
_LONGEST_WAIT = 10  # seconds; a longer one is handed back, so that it does not hold a worker
_DEFAULT_WAIT = 60  # GitHub's advice for a secondary limit that names no time


def new_session(*traces: aiohttp.TraceConfig) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=60, connect=15),
        cookie_jar=aiohttp.DummyCookieJar(),
        trace_configs=list(traces),
    )


def run_with_session(work: Callable[[aiohttp.ClientSession, T], Awaitable[R]], argument: T) -> R:
    """Run a command's calls to a forge, and return their result."""

    async def run() -> R:
        async with new_session() as session:
            return await work(session, argument)

    return asyncio.run(run())


@dataclass
class Throttle:
    """The time at which the forge allows the next call. Calls under one rate limit share a throttle."""

    not_before: float = 0

    async def wait(self) -> None:
        while (left := self.not_before - time.monotonic()) > 0:
            if left > _LONGEST_WAIT:
                raise ForgeDown(f"the forge asks to wait another {left:.0f} seconds", left)
            await asyncio.sleep(left)

    def hold(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)


class Api:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        url: str,
        token: Token = "",
        throttle: Throttle | None = None,
        forget_token: Callable[[], object] = lambda: None,
    ):
        self._session, self._url = session, url.rstrip("/")
        self._token, self._throttle, self.forget_token = token, throttle or Throttle(), forget_token
        # Not aiohttp's `trust_env`, which also takes a login from ~/.netrc and then refuses the token.
        scheme, host = urlsplit(url)[:2]
        self._proxy = None if proxy_bypass(host) else getproxies().get(scheme)

    async def token(self) -> str:
        return self._token if isinstance(self._token, str) else await self._token()

    async def get(self, path: str, query: Query | None = None) -> Any:
        return (await self._request("GET", path, query, None, repeatable=True))[0]

    async def find(self, path: str, query: Query | None = None) -> Any:
        """Like `get`, but None for what does not exist."""
        try:
            return await self.get(path, query)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return None

    async def send(self, method: str, path: str, data: Any = None, *, repeatable: bool = False) -> Any:
        """The answer to a write. One whose answer was lost may have worked, so it is resent only if `repeatable`."""
        return (await self._request(method, path, None, data, repeatable=repeatable))[0]

    async def graphql(self, query: str, **variables: Any) -> Any:
        """The data of a GraphQL call. Enterprise Server takes it beside /api/v3, not below."""
        api = Api(self._session, self._url.removesuffix("/v3"), self._token, self._throttle)
        answer = await api.send("POST", "/graphql", {"query": query, "variables": variables})
        for error in answer.get("errors") or ():
            if error.get("type") == "RATE_LIMITED":
                raise ForgeDown(f"POST /graphql: {error['message']}", _DEFAULT_WAIT)
            raise Refused(f"POST /graphql: {error['message']}", 422)
        return answer["data"]

    async def pages(self, path: str, query: Query | None = None, key: str | None = None) -> AsyncIterator[Any]:
        while True:
            page, following = await self._request("GET", path, query, None, repeatable=True)
            for item in (page[key] if key else page) or ():
                if item is not None:  # Forgejo lists what it fails to load as null
                    yield item
            if following is None:
                return
            # Only the query: the link may name the forge's public host, and the token goes to the configured one alone.
            query = following.query

    async def _request(
        self, method: str, path: str, query: Query | None, data: Any, *, repeatable: bool
    ) -> tuple[Any, URL | None]:
        call, cause = f"{method} {path}", ""
        headers = sansio.create_headers("placement-bot")
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            await self._throttle.wait()
            if self._token:
                headers["authorization"] = f"Bearer {await self.token()}"
            try:
                async with self._session.request(
                    method,
                    self._url + path,
                    params=query,
                    json=data,
                    headers=headers,
                    proxy=self._proxy,
                    allow_redirects=method == "GET",  # a redirected write would arrive as a GET, and seem to succeed
                ) as response:
                    body = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                cause = f"no answer ({type(error).__name__})"
                if isinstance(error, aiohttp.ClientConnectorError):
                    cause = str(error)
                elif not repeatable:
                    break
                continue
            if response.status < 300:
                link = response.links.get("next")
                return _decoded(body, call), URL(link["url"]) if link else None
            cause = f"{response.status} {_message(body) or response.reason}"
            if response.status < 400:
                raise ForgeDown(f"{call}: {cause}; was the repository renamed?")
            # GitHub also throttles with a 422 whose error code is `abuse`.
            is_abuse = response.status == 422 and re.search(rb'"code":\s*"abuse"', body)
            wait = _requested_wait(429 if is_abuse else response.status, response.headers, cause)
            self._throttle.hold(wait or 0)
            if response.status < 500 and wait is None:
                if response.status in (401, 403):  # a new token may have a permission that was accepted since
                    self.forget_token()
                raise Refused(f"{call}: {cause}", response.status)
            if response.status >= 500 and not repeatable:
                break
        raise ForgeDown(f"{call}: {cause}", max(0, self._throttle.not_before - time.monotonic()))


def _decoded(body: bytes, call: str) -> Any:
    try:
        return json.loads(body) if body else None
    except ValueError:
        raise ForgeDown(f"{call}: the answer is not JSON; is that the forge's address?") from None


def _message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])[:300]
    except (ValueError, KeyError, TypeError):
        return ""


def _requested_wait(status: int, headers: Mapping[str, str], cause: str) -> float | None:
    """How many seconds the forge wants us to wait; None if this is no rate limit."""
    if status not in (403, 429, 503):
        return None
    with contextlib.suppress(KeyError, ValueError):
        after = headers["retry-after"]
        return int(after) if after.isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
    limit = sansio.RateLimit.from_http(headers)
    if limit is not None and not limit.remaining:
        return limit.reset_datetime.timestamp() - time.time() + 1
    return _DEFAULT_WAIT if status == 429 or "rate limit" in cause.lower() else None
