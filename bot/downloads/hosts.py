"""The rule on which hosts and addresses may be asked for a download. It opens no connection."""

import ipaddress
import os
import re
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.support.errors import DownloadFailed
from bot.support.words import code

VARIABLE = "PLACEMENT_CHART_HOSTS"
DOCKER_HUB = {"docker.io", "index.docker.io", "registry-1.docker.io", "auth.docker.io"}
# The public registries and GitHub, with the hosts that they hand a download on to. Any repository may use them.
WELL_KNOWN = (
    *("ghcr.io", "pkg-containers.githubusercontent.com"),
    *("github.com", "objects.githubusercontent.com", "release-assets.githubusercontent.com"),
    *sorted(DOCKER_HUB),
    *("production.cloudflare.docker.com", "production.cloudfront.docker.com"),
    "docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com",
    *("quay.io", "cdn.quay.io", "cdn0[1-9].quay.io", "quayio-production-s3.s3.amazonaws.com"),
    "repo.broadcom.com",  # charts.bitnami.com redirects there
    "registry.k8s.io",
    *("public.ecr.aws", "d2glxqk2uabbnd.cloudfront.net", "d5l0dvt14r5h8.cloudfront.net"),
)
# Anyone can have a host of these forms, so each is asked only where that registry redirects to it.
STORES = {
    "registry.k8s.io": ("*.pkg.dev", "prod-registry-k8s-io-*.amazonaws.com"),
    "*.azurecr.io": ("*.blob.core.windows.net", "*.data.azurecr.io"),
}

# Stricter than any URL parser, so that none of them can see another host in the same text.
_URL = re.compile(r"(https?|oci)://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?(?:[/?#][^\s\\]*)?", re.I | re.A)
_PORTS = {"http": 80, "https": 443, "oci": 443}
# These carry an IPv4 address inside an IPv6 one, and some of them count as global.
_TRANSLATED = [ipaddress.ip_network(each) for each in ("::/96", "::ffff:0:0/96", "64:ff9b::/32", "2002::/16")]


class Address(NamedTuple):
    name: str
    port: int

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port in (80, 443) else f"{name}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        return bool(re.fullmatch(r"localhost|::1|127(\.[0-9]+){3}", self.name))


def host_of(url: str) -> Address:
    found = _URL.fullmatch(url)
    if not found or int(found[3] or 0) > 65535:
        shown = re.sub(r"(?<=//)[^/]*@", "", url).partition("?")[0]
        raise DownloadFailed(f"{code(shown)} is not a plain `https://`, `http://` or `oci://` address")
    return Address(found[2].lower().strip("[]"), int(found[3] or _PORTS[found[1].lower()]))


def listed_hosts() -> list[str]:
    """The operator's list. An entry may be written as an address, and may hold `*`."""
    entries = os.environ.get(VARIABLE, "").lower().replace(",", " ").split()
    return [re.sub(r":(80|443)$", "", entry.split("://")[-1].partition("/")[0]) for entry in entries]


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(parsed, ipaddress.IPv6Address) and (
        parsed.is_site_local or any(parsed in network for network in _TRANSLATED)
    ):
        return False
    return parsed.is_global and not parsed.is_multicast


class HostRule:
    def __init__(self, restricted: bool, used: Callable[[], Collection[str]]) -> None:
        """`used` gives the hosts that the base branch names."""
        self.restricted = restricted
        self._used, self._listed = used, listed_hosts()

    def check_name(self, host: Address, redirected_by: Address | None = None) -> None:
        stores = (each for name in STORES if fnmatchcase(str(redirected_by), name) for each in STORES[name])
        if not (self.is_trusted(host) or any(fnmatchcase(str(host), each) for each in (*WELL_KNOWN, *stores))):
            raise DownloadFailed(f"add {code(host)} to {code(VARIABLE)}, since the base branch does not use that host")

    def is_trusted(self, host: Address) -> bool:
        """Whether the operator or the base branch names the host. Only then is it sent the operator's credentials."""
        return not self.restricted or self.is_listed(host) or str(host) in self._used()

    def check_addresses(self, host: Address, addresses: Iterable[str]) -> None:
        if self.restricted and not all(map(is_public, addresses)) and not self.is_listed(host, by_name=True):
            raise DownloadFailed(f"add {code(host)} to {code(VARIABLE)}, since it has a private address")

    def is_listed(self, host: Address, by_name: bool = False) -> bool:
        """Whether the operator lists the host. With `by_name`, a lone `*` does not count."""
        patterns = [each.replace("[", "[[]") for each in self._listed if not (by_name and each == "*")]
        return any(fnmatchcase(str(host), pattern) for pattern in patterns)
