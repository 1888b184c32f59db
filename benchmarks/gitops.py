"""One release changed among 100 Flux Kustomizations, against building them all. `python -m benchmarks.gitops`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bot.support import tools
from tests.support.gitops import HOME, POOL, config_map, deployment, flux, kustomization, release
from tests.support.repos import START, Repo

APPS = [f"app-{number}" for number in range(100)]
ROUNDS = 7


def measure() -> float:
    """A push's `check` with warm caches, over `kustomize build` of each folder on both sides."""
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repo(Path(scratch) / "repo", START | HOME | _cluster())
        repo.git("checkout", "-q", "-b", "change")
        repo.commit({"apps/app-50/app/release.yaml": release("app-50", values={"nodeSelector": {POOL: "gpu"}})})
        folders = ["apps", *(f"apps/{name}/app" for name in APPS)]
        builds = [[tools.find("kustomize"), "build", repo.path / folder] for folder in folders]
        check = [sys.executable, "-m", "bot", "check", "--repo", repo.path, "--base", "main", "--head", "change"]
        # An installed package has its bytecode.
        warm = {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode",
            "PLACEMENT_DATA_DIR": f"{scratch}/data",
        }
        _seconds(check, 1, warm)
        checks, everything = [], 0.0
        # In turns, so that both see the same load. The two revisions cost the same to build.
        for turn in range(ROUNDS):
            selector = {POOL: f"gpu-{turn}"}
            repo.commit({"apps/app-50/app/release.yaml": release("app-50", values={"nodeSelector": selector})})
            checks.append(_seconds(check, 1, warm))
            everything += sum(_seconds(each, 0, {}) for each in (builds * 2)[turn::ROUNDS])
        return statistics.median(checks) / everything


def _cluster() -> dict[str, str]:
    files = {
        "flux/root.yaml": flux("root", "./apps"),
        "apps/kustomization.yaml": kustomization(*(f"{name}/ks.yaml" for name in APPS)),
    }
    for name in APPS:
        files |= {
            f"apps/{name}/ks.yaml": flux(name, f"./apps/{name}/app", targetNamespace=name),
            f"apps/{name}/app/kustomization.yaml": kustomization("release.yaml", "exporter.yaml", "settings.yaml"),
            f"apps/{name}/app/release.yaml": release(name, values={"nodeSelector": {POOL: "worker"}}),
            f"apps/{name}/app/exporter.yaml": deployment(f"{name}-exporter"),
            f"apps/{name}/app/settings.yaml": config_map(f"{name}-settings", level="info"),
        }
    return files


def _seconds(command: list, expected: int, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
    if done.returncode != expected or (expected and "unschedulable" not in done.stdout):
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stdout}{done.stderr}")
    return time.perf_counter() - start


if __name__ == "__main__":
    print(f"one release among {len(APPS)} Kustomizations: {measure():.3f} of building them all")
