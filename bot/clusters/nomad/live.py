"""Read the nodes of a running Nomad cluster, with the settings of Nomad's own command line."""

import http.client
import json
import os
import ssl
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from bot.clusters.nomad.api import client_of
from bot.nomad.clients import Client
from bot.support import limits, parallel
from bot.support.errors import ClusterUnreachable, UserError
from bot.support.shapes import as_map, as_maps, as_text

_AT_ONCE = 8


def observe() -> list[Client]:
    """Every client. The list of nodes has no meta keys or attributes, so it takes one request for each."""
    address = os.environ.get("NOMAD_ADDR", "")
    url = urlsplit(address)
    # A `/` in a password ends the host early, and an error would then quote the password as the host.
    if url.scheme not in ("http", "https") or not url.hostname or address.count("@") > url.netloc.count("@"):
        raise UserError("set NOMAD_ADDR to the address of a Nomad server, such as https://nomad.example.com:4646")
    ids = [as_text(each.get("ID")) for each in as_maps(_get(address, "nodes"))]
    if not ids:
        raise UserError(f"{_shown(address)} has no client node")
    return parallel.each(lambda each: client_of(as_map(_get(address, f"node/{quote(each, '')}"))), ids, _AT_ONCE)


def _get(address: str, path: str) -> Any:
    """One answer of the API. A redirect is not followed, so the token goes to no other host."""
    url, token, region = urlsplit(address), os.environ.get("NOMAD_TOKEN", "").strip(), os.environ.get("NOMAD_REGION")
    if not (token.isascii() and token.isprintable()):
        raise UserError("NOMAD_TOKEN holds a character that no token has")
    target = f"{url.path.rstrip('/')}/v1/{path}" + (f"?{urlencode({'region': region})}" if region else "")
    try:
        connection = _connection(address)
        try:
            connection.request("GET", target, headers={"X-Nomad-Token": token} if token else {})
            answer = connection.getresponse()
            body = answer.read(limits.DOWNLOAD_BYTES)
        finally:
            connection.close()
        if answer.status == 200:
            return json.loads(body)
    except json.JSONDecodeError:
        raise ClusterUnreachable(f"{_shown(address)} does not answer as Nomad does; check NOMAD_ADDR") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ClusterUnreachable(f"cannot read {_shown(address)}: {error}") from None
    advice = '; NOMAD_TOKEN needs the policy node { policy = "read" }' if answer.status in (401, 403) else ""
    raise ClusterUnreachable(f"{_shown(address)} answers {answer.status} {answer.reason} for /v1/{path}{advice}")


def _connection(address: str) -> http.client.HTTPConnection:
    url, setting = urlsplit(address), os.environ.get
    if url.scheme == "http":
        return http.client.HTTPConnection(url.hostname or "", url.port, limits.DOWNLOAD_SECONDS)
    context = ssl.create_default_context(cafile=setting("NOMAD_CACERT") or None, capath=setting("NOMAD_CAPATH") or None)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 sets it, and refuses CAs that Nomad accepts
    if certificate := setting("NOMAD_CLIENT_CERT"):
        context.load_cert_chain(certificate, setting("NOMAD_CLIENT_KEY") or None)
    return http.client.HTTPSConnection(url.hostname or "", url.port, timeout=limits.DOWNLOAD_SECONDS, context=context)


def _shown(address: str) -> str:
    """The host and port, without a password."""
    return urlsplit(address).netloc.rpartition("@")[2]
