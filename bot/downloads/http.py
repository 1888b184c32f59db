"""HTTP under the host rule. Every hop is checked, and goes to the very addresses that were checked."""

import asyncio
import math
import socket
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple, TypeVar
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from bot.downloads import credentials
from bot.downloads.hosts import Address, HostRule, host_of
from bot.support import limits
from bot.support.errors import DownloadFailed, HostDown, VersionNotListed
from bot.support.words import code

T = TypeVar("T")

_REDIRECTS = 8
PAUSES = (0.5, 1.0, 2.0)  # the seconds before each further try, unless the host asks for more
PATIENCE = 60  # the seconds that one review waits for one host, in all


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def content(self, what: str, names_version: bool = False) -> bytes:
        """The body of a reply that succeeded. With `names_version`, a 404 means that there is no such version."""
        host = code(host_of(self.url))
        if self.status == 404 and names_version:
            raise VersionNotListed(f"{host} lists no {what}")
        if self.status in (401, 403):
            raise DownloadFailed(f"{host} refuses access to {what}; check its entry in {code(credentials.VARIABLE)}")
        if self.status != 200:
            raise DownloadFailed(f"{host} answers {self.status} for {what}")
        return self.body


class Client:
    def __init__(self, rule: HostRule) -> None:
        self.rule, self.credentials = rule, credentials.RegistryCredentials()
        self._waited: dict[Address, float] = {}
        self._silent: set[Address] = set()  # so that fifty charts on a dead host cost one timeout

    def get(self, url: str, accept: str = "*/*", token: str = "", anonymous: bool = False) -> Reply:
        """The reply after all redirects. Neither the token nor any credentials follow one to another host."""
        return self.retried(host_of(url), lambda: self.get_once(url, accept, token, anonymous))

    def retried(self, host: Address, attempt: Callable[[], T]) -> T:
        """The result of `attempt`, which is tried again for as long as its host is down and patience lasts."""
        for pause in PAUSES:
            try:
                return attempt()
            except HostDown as error:
                seconds, waited = max(pause, error.retry_after), self._waited.get(host, 0)
                if waited + seconds > PATIENCE:
                    raise
            self._waited[host] = waited + seconds
            time.sleep(seconds)
        return attempt()

    def get_once(self, url: str, accept: str = "*/*", token: str = "", anonymous: bool = False) -> Reply:
        origin = (url.partition(":")[0], host_of(url))
        secret = f"Bearer {token}" if token else None if anonymous else self.authorization(url)
        for _ in range(_REDIRECTS):
            authorization = secret if (url.partition(":")[0], host_of(url)) == origin else None
            headers = {"Accept": accept} | ({"Authorization": authorization} if authorization else {})
            reply = self._send(url, headers, origin[1])
            if reply.status in (408, 429) or reply.status >= 500:
                raise HostDown(f"{code(host_of(url))} answers {reply.status}", _retry_after(reply.headers))
            if reply.status not in (301, 302, 303, 307, 308):
                return reply
            url = resolved(url, reply.headers.get("Location", ""))
        raise DownloadFailed(f"{code(origin[1])} redirects more than {_REDIRECTS} times")

    def authorization(self, url: str) -> str | None:
        """The operator's credentials for an address, unless only a pull request names its host."""
        return self.credentials.header(url) if self.rule.is_trusted(host_of(url)) else None

    def addresses(self, host: Address, redirected_by: Address | None = None) -> list[str]:
        """Where a connection to that host may go."""
        self.rule.check_name(host, redirected_by)
        try:
            found = socket.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            is_temporary = isinstance(error, OSError) and error.errno == socket.EAI_AGAIN
            raise (HostDown if is_temporary else DownloadFailed)(f"the name {code(host)} does not resolve") from None
        addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
        self.rule.check_addresses(host, addresses)
        return addresses

    def proxy(self, url: str) -> str | None:
        """The proxy for an address. Under the host rule there is none, since a proxy resolves names itself."""
        if self.rule.restricted or proxy_bypass(host_of(url).name):
            return None
        return getproxies().get(url.partition(":")[0])

    def _send(self, url: str, headers: dict[str, str], first: Address) -> Reply:
        host, proxy = host_of(url), self.proxy(url)
        resolver = None if proxy else _Pinned(self.addresses(host, first))
        try:
            if host in self._silent:
                raise TimeoutError
            return asyncio.run(_exchange(url, headers, resolver, proxy))
        except aiohttp.ClientSSLError:
            why = f"{code(host)} has no trusted certificate; name its authority in `SSL_CERT_FILE`"
            raise DownloadFailed(why) from None
        except TimeoutError:
            self._silent.add(host)
            raise HostDown(f"{code(host)} does not answer in time", math.inf) from None
        except aiohttp.ClientConnectorError:
            raise HostDown(f"{code(host)} cannot be reached") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            failure = DownloadFailed if isinstance(error, ValueError) else HostDown
            raise failure(f"the exchange with {code(host)} broke off") from None


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a host asks to be left alone for. It may give a number or a date."""
    asked = headers.get("Retry-After", "").strip()
    try:
        return mktime_tz(date) - time.time() if (date := parsedate_tz(asked)) else float(int(asked))
    except (ValueError, OverflowError):
        return 0


def resolved(base: str, link: str) -> str:
    """The address that a link in a reply from `base` stands for."""
    try:
        return urljoin(base, link)
    except ValueError:
        raise DownloadFailed(f"{code(host_of(base))} gives a link that is no address") from None


class _Pinned(AbstractResolver):
    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in self._addresses
        ]

    async def close(self) -> None:
        pass


async def _exchange(url: str, headers: dict[str, str], resolver: _Pinned | None, proxy: str | None) -> Reply:
    async with (
        aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=resolver),
            timeout=aiohttp.ClientTimeout(total=limits.DOWNLOAD_SECONDS, sock_connect=10),
            headers={"User-Agent": "placement-bot", "Accept-Encoding": "identity"},
            auto_decompress=False,  # some stores label a .tgz as encoded, and its digest is that of the packed file
        ) as session,
        # A signed address breaks if it is quoted anew.
        session.get(URL(url, encoded=True), headers=headers, allow_redirects=False, proxy=proxy) as response,
    ):
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > limits.DOWNLOAD_BYTES:
                most = limits.DOWNLOAD_BYTES // limits.MIB
                raise DownloadFailed(f"{code(host_of(url))} sends more than the limit of {most} MiB")
        return Reply(url, response.status, response.headers, bytes(body))
