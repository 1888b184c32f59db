"""The files of another git repository at one revision."""

import io
import math
import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from bot.downloads.hosts import host_of
from bot.downloads.http import Client
from bot.downloads.references import GitRef
from bot.git import Repository
from bot.git.tree import is_within
from bot.support import limits
from bot.support.errors import DownloadFailed, HostDown, MachineFault, UserError, VersionNotListed
from bot.support.watchdog import watched
from bot.support.words import code

_MANIFESTS = (".yaml", ".yml", ".json", ".env", "/Kustomization")
_NO_SUCH_REVISION = re.compile(r"couldn't find remote ref|not our ref")
_BUSY = re.compile(r"(returned error:|HTTP) (408|429|5[0-9][0-9])")
_BROKE_OFF = re.compile(
    r"Failed to connect|Could(n't| not) connect|Empty reply|Connection reset|(Recv|Send) failure|RPC failed|timed out"
    r"|transfer closed|bytes missing|unexpected (eof|disconnect)|early EOF|hung up unexpectedly"
)


def download(client: Client, ref: GitRef) -> bytes:
    """A tar archive of the folder, and of the manifests outside it, which a base may draw on."""
    if not re.fullmatch(r"(\w[\w./+@-]*)?", ref.revision, re.ASCII):
        raise DownloadFailed(f"{code(ref.revision)} is not a branch, a tag or a commit")
    with tempfile.TemporaryDirectory(prefix="placement-") as directory:
        repository = Repository(directory, {"GIT_DIR": directory})
        try:
            repository.git("init", "-q", "--bare", "--template=")
            client.retried(host_of(ref.url), lambda: _fetch(client, ref, directory))
            tree = repository.tree("FETCH_HEAD")
            files = {
                path: real
                for path, real in tree.under("").items()
                if real and (is_within(path, ref.path) or path.endswith(_MANIFESTS))
            }
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w") as archive:
                for path, real in files.items():
                    member, data = tarfile.TarInfo(path), tree.read(real)
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))
                    if packed.tell() > limits.CHART_BYTES:
                        raise DownloadFailed(f"it is over the limit of {limits.CHART_BYTES // limits.MIB} MiB")
            return packed.getvalue()
        except MachineFault:
            raise
        except UserError:
            raise DownloadFailed(f"what {code(host_of(ref.url))} sent for {code(ref)} cannot be read") from None
        finally:
            repository.close()


def _fetch(client: Client, ref: GitRef, directory: str) -> None:
    host = host_of(ref.url)
    # Git would follow a redirect beyond the rule's sight.
    settings = {"http.followRedirects": "false", "fetch.unpackLimit": "1"}
    if proxy := client.proxy(ref.url):
        settings["http.proxy"] = proxy
    else:
        addresses = ",".join(f"[{each}]" if ":" in each else each for each in client.addresses(host))
        if ":" not in host.name:
            settings["http.curloptResolve"] = f"{host.name}:{host.port}:{addresses}"
    if authorization := client.authorization(ref.url):
        settings["http.extraHeader"] = f"Authorization: {authorization}"
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_ALLOW_PROTOCOL": "http:https",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_COUNT": str(len(settings)),
        **({"GIT_SSL_CAINFO": os.environ["SSL_CERT_FILE"]} if "SSL_CERT_FILE" in os.environ else {}),
    }
    for number, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    caps = [f"-f {limits.DOWNLOAD_BYTES // 512}"]
    url = ref.url if "/_git/" in ref.url else ref.url.rstrip("/").removesuffix(".git") + ".git"  # or GitLab redirects
    command = ["git", "fetch", "-q", "--depth=1", "--no-tags", "--", url, ref.revision or "HEAD"]
    why = f"git cannot fetch {code(ref.revision or 'HEAD')} of {code(ref.url)}"
    with tempfile.TemporaryFile() as log:
        try:
            with watched(command, Path(directory), environment, ulimits=caps, output=log.fileno()) as process:
                process.wait(limits.DOWNLOAD_SECONDS)
        except subprocess.TimeoutExpired:
            raise HostDown(f"{why} in time", math.inf) from None
        if not process.returncode:
            return
        log.seek(0)
        printed = log.read(limits.MIB).decode(errors="replace")
    if _NO_SUCH_REVISION.search(printed):
        raise VersionNotListed(f"{code(ref.url)} has no {code(ref.revision or 'HEAD')}")
    if _BUSY.search(printed):
        client.get_once(f"{url}/info/refs?service=git-upload-pack")  # git does not tell how long the host asks to wait
    raise HostDown(why) if _BUSY.search(printed) or _BROKE_OFF.search(printed) else DownloadFailed(why)
