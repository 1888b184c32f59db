"""The operator's credentials, in the file format that `helm registry login` and `docker login` write."""

import base64
import json
import os
from pathlib import Path

from bot.downloads.hosts import DOCKER_HUB, host_of
from bot.support.errors import DownloadFailed, FileError
from bot.support.shapes import as_map, as_text

VARIABLE = "PLACEMENT_REGISTRY_CONFIG"


class RegistryCredentials:
    def __init__(self) -> None:
        """Raises FileError if the operator's file cannot be used."""
        self._by_origin: dict[tuple[str, str], str] = {}
        if path := os.environ.get(VARIABLE):
            for key, entry in _entries(path).items():
                pair = f"{as_text(as_map(entry).get('username'))}:{as_text(as_map(entry).get('password'))}"
                secret = as_text(as_map(entry).get("auth")) or base64.b64encode(pair.encode()).decode()
                try:
                    host = host_of(key if "://" in key else f"https://{key}")
                except DownloadFailed:
                    raise FileError(path, None, "each key of `auths` must be a host or an address") from None
                schemes = ("https", "http") if key.startswith("http://") or host.is_loopback else ("https",)
                names = DOCKER_HUB if str(host) in DOCKER_HUB else (str(host),)
                if pair != ":" or as_map(entry).get("auth"):
                    self._by_origin |= {(scheme, name): f"Basic {secret}" for scheme in schemes for name in names}

    def header(self, url: str) -> str | None:
        """The Authorization for exactly that host and port. Plain HTTP gets it only where the entry says so."""
        return self._by_origin.get((url.partition(":")[0].lower(), str(host_of(url))))


def _entries(path: str) -> dict[str, object]:
    try:
        return dict(as_map(json.loads(Path(path).read_bytes()), "auths"))
    except OSError as error:
        raise FileError(path, None, f"{VARIABLE} names it, and it cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise FileError(path, getattr(error, "lineno", None), f"{VARIABLE} names it, and it is not JSON") from None
