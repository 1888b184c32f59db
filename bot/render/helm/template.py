"""Run `helm template`."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.model.review import Values
from bot.render.helm.staging import Staged
from bot.support import tools
from bot.support.cache import Cache, digest
from bot.support.errors import blame_machine
from bot.support.process import Finished, LimitExceeded, run_confined
from bot.support.shapes import as_text

KUBERNETES = "1.34.0"


class Target(NamedTuple):
    """How a chart is installed."""

    release: str = "release-name"
    namespace: str = "default"
    kubernetes: str = ""  # the version to render for; ours if empty
    api_versions: tuple[str, ...] = ()
    hooks: bool = True
    tests: bool = False


def template(staged: Staged, target: Target, values: Sequence[bytes | Values], cache: Cache) -> Finished:
    """Render with those values files or inline values, for a Kubernetes version that the chart accepts."""
    files = [
        each if isinstance(each, bytes) else json.dumps(dict(each), ensure_ascii=False).encode()
        for each in values
        if each
    ]
    constraint = as_text(staged.chart.metadata.get("kubeVersion"))
    try:
        for version in [target.kubernetes] if target.kubernetes else _kubernetes_versions(constraint):
            output = _cached(staged, target, files, version, cache)
            if not (output.code and "chart requires kubeVersion" in output.stderr):
                break
    except LimitExceeded as error:
        return Finished(1, "", f"Helm was stopped: {error}")
    except OSError as error:
        blame_machine(error)
        return Finished(1, "", f"the chart could not be staged: {error.strerror}")
    return output


def _kubernetes_versions(constraint: str) -> list[str]:
    """The versions to try: ours, then those around the constraint's bounds, newest first."""
    near = {
        (int(minor) + step, int(patch or 0) + bump if not step else 0)
        for minor, patch in re.findall(r"\b1\.(\d{1,3})(?:\.(\d{1,3}))?", constraint)[:6]
        for step, bump in ((1, 0), (0, 1), (0, 0), (-1, 0))
    }
    return [KUBERNETES, *(f"1.{minor}.{patch}" for minor, patch in sorted(near, reverse=True) if minor >= 0)]


def _cached(staged: Staged, target: Target, files: list[bytes], version: str, cache: Cache) -> Finished:
    helm = tools.find("helm")
    names = [f"values-{digest(data)[:32]}.yaml" for data in files]
    arguments = [
        *("template", f"--kube-version={version}", f"--namespace={target.namespace}"),
        *([] if target.tests else ["--skip-tests"]),
        *([] if target.hooks else ["--no-hooks"]),
        *(f"--api-versions={api}" for api in (*staged.api_versions, *target.api_versions)),
        *(f"--values={name}" for name in names),
        *("--", target.release, "./chart"),
    ]
    arguments = [each.replace("\0", "?") for each in arguments]  # no argument can hold one
    key = digest(tools.fingerprint(helm), staged.digest, *arguments)
    if stored := cache.get(key):
        return Finished(*json.loads(stored))
    directory = staged.directory()
    for name, data in zip(names, files, strict=True):
        staged.add_file(name, data)
    output = run_confined(helm, arguments, directory)
    # Any other exit is a crash or a kill, which may not happen again.
    if output.code in (0, 1) and (output.code == 0 or "Error: " in output.stderr):
        cache.put(key, json.dumps([output.code, output.stdout, output.stderr]).encode())
    return output
