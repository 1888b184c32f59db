"""Find an outside program, or install a pinned build of it from conda-forge."""

import fcntl
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from bot.support.dirs import data_dir, user_cache
from bot.support.errors import MachineFault

PINNED = {"helm": ("kubernetes-helm", "4.2.0"), "kustomize": ("kustomize", "5.8.1")}
# Only a templated helmfile or a job file needs these. They are large, and Nomad is not open source.
ON_DEMAND = {"helmfile": ("helmfile", "1.5.2"), "nomad": ("nomad", "1.11.3")}


def find(program: str) -> Path:
    """The path of a program: `PLACEMENT_<PROGRAM>`, else the one on PATH, else the pinned build."""
    variable = f"PLACEMENT_{program.upper()}"
    chosen = os.environ.get(variable)
    if found := shutil.which(chosen or program):
        return Path(found).absolute()
    if chosen:
        raise MachineFault(f"{variable} is {chosen}, which is not a program that can be run")
    return install(*(PINNED | ON_DEMAND)[program]) / program


def fingerprint(program: Path) -> str:
    """A cache key that tells one build of a program from another, without the cost of running it."""
    status = program.stat()
    return f"{program.resolve()}:{status.st_size}:{status.st_mtime_ns}"


def chosen() -> str:
    """A cache key for the builds that `find` would give. Nothing is installed to tell."""
    found = (shutil.which(os.environ.get(f"PLACEMENT_{each.upper()}") or each) for each in PINNED | ON_DEMAND)
    return repr([each and fingerprint(Path(each)) for each in found])


@cache
def install(package: str, version: str) -> Path:
    """The `bin` directory of that conda-forge package, installed into the user's cache on first use."""
    prefix = user_cache() / "tools" / f"{package}-{version}"
    # The image's cache holds Helm and Kustomize, and cannot be written.
    if prefix.parent.exists() and not prefix.exists() and not os.access(prefix.parent, os.W_OK):
        prefix = data_dir() / "tools" / prefix.name
    done = prefix / ".installed"
    if not done.exists():
        try:
            prefix.mkdir(parents=True, exist_ok=True)
            with (prefix.parent / ".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not done.exists():
                    print(f"Installing {package} {version} from conda-forge into {prefix}", file=sys.stderr)
                    _download(f"{package}=={version}", prefix)
                    done.touch()
        except OSError as error:
            advice = "Put it on PATH, or set XDG_CACHE_HOME to a folder that can be written"
            raise MachineFault(f"cannot install {package} {version}: {error}. {advice}") from error
    return prefix / "bin"


def _download(spec: str, prefix: Path) -> None:
    # A process of its own: the installer's threads and memory end with it.
    command = [sys.executable, "-P", "-m", "bot.support.conda", spec, str(prefix)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError((done.stderr.strip().splitlines() or ["the installer failed"])[-1])
