"""A real image registry on loopback."""

import os
import subprocess
import tarfile
from typing import NamedTuple

import pytest

from bot.support import tools
from tests.support.loopback import free_port, stop, wait_until_served


class Registry(NamedTuple):
    host: str
    log: os.PathLike

    def requests(self):
        return self.log.read_text().count("/manifests/")


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """It has `web:1` for amd64 and arm64, `web:2` and `web:3` for amd64, and `web:arm` for arm64."""
    folder, host = tmp_path_factory.mktemp("registry"), f"127.0.0.1:{free_port()}"
    program, env = tools.install("crane", "0.21.6") / "crane", {"HOME": str(folder)}

    def crane(*arguments):
        subprocess.run([program, *arguments], env=env, cwd=folder, check=True, capture_output=True)

    with (folder / "log").open("wb") as log:
        process = subprocess.Popen([program, "registry", "serve", f"--address={host}"], env=env, stdout=log, stderr=log)
    try:
        wait_until_served(f"http://{host}/v2/", process, folder / "log")
        tarfile.open(folder / "layer.tar", "w").close()
        crane("append", "--new_layer=layer.tar", f"--new_tag={host}/web:bare")
        for tag, architecture in (("2", "amd64"), ("3", "amd64"), ("arm", "arm64")):
            crane("mutate", f"{host}/web:bare", f"--set-platform=linux/{architecture}", f"--tag={host}/web:{tag}")
        crane("index", "append", f"--manifest={host}/web:2", f"--manifest={host}/web:arm", f"--tag={host}/web:1")
        yield Registry(host, folder / "log")
    finally:
        stop(process)
