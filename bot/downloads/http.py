"""HTTP under the host rule. Every hop is checked, and goes to the very addresses that were checked."""

import asyncio
import socket
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from bot.downloads import credentials
from bot.downloads.hosts import Address, HostRule, host_of
from bot.support import limits
from bot.support.errors import DownloadFailed
from bot.support.words import code

_REDIRECTS = 8


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def content(self, what: str) -> bytes:
        """The body of a reply that succeeded."""
        host = code(host_of(self.url))
        if self.status in (401, 403):
            raise DownloadFailed(f"{host} refuses access to {what}; check its entry in {code(credentials.VARIABLE)}")
        if self.status != 200:
            raise DownloadFailed(f"{host} answers {self.status} for {what}")
        return self.body


class Client:
    def __init__(self, rule: HostRule) -> None:
        self.rule, self.credentials = rule, credentials.Credentials()
        self._down: dict[Address, str] = {}  # so that fifty charts on a dead host cost one timeout

    def get(self, url: str, accept: str = "*/*", token: str = "", anonymous: bool = False) -> Reply:
        """The reply after all redirects. Neither the token nor any credentials follow one to another host."""
        origin = (url.partition(":")[0], host_of(url))
        secret = f"Bearer {token}" if token else None if anonymous else self.authorization(url)
        for _ in range(_REDIRECTS):
            authorization = secret if (url.partition(":")[0], host_of(url)) == origin else None
            reply = self._send(url, {"Accept": accept} | ({"Authorization": authorization} if authorization else {}))
            if reply.status not in (301, 302, 303, 307, 308):
                return reply
            url = resolved(url, reply.headers.get("Location", ""))
        raise DownloadFailed(f"{code(origin[1])} redirects more than {_REDIRECTS} times")

    def authorization(self, url: str) -> str | None:
        """The operator's credentials for an address, unless only a pull request names its host."""
        return self.credentials.header(url) if self.rule.is_trusted(host_of(url)) else None

    def addresses(self, host: Address) -> list[str]:
        """Where a connection to that host may go."""
        self.rule.check_name(host)
        try:
            found = socket.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise DownloadFailed(f"the name {code(host)} does not resolve") from None
        addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
        self.rule.check_addresses(host, addresses)
        return addresses

    def proxy(self, url: str) -> str | None:
        """The proxy for an address. Under the host rule there is none, since a proxy resolves names itself."""
        if self.rule.restricted or proxy_bypass(host_of(url).name):
            return None
        return getproxies().get(url.partition(":")[0])

    def _send(self, url: str, headers: dict[str, str]) -> Reply:
        host, proxy = host_of(url), self.proxy(url)
        if host in self._down:
            raise DownloadFailed(self._down[host])
        resolver = None if proxy else _Pinned(self.addresses(host))
        try:
            return asyncio.run(_exchange(url, headers, resolver, proxy))
        except aiohttp.ClientSSLError:
            self._down[host] = f"{code(host)} has no trusted certificate; name its authority in `SSL_CERT_FILE`"
        except (aiohttp.ClientConnectorError, TimeoutError):
            self._down[host] = f"{code(host)} cannot be reached, or does not answer in time"
        except (aiohttp.ClientError, OSError, ValueError):
            raise DownloadFailed(f"the exchange with {code(host)} broke off") from None
        raise DownloadFailed(self._down[host])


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
