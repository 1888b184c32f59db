"""Run `kustomize build` on files that are given, in a folder that holds nothing else."""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bot.git.tree import join
from bot.render.context import Context
from bot.render.manifests.documents import documents
from bot.support import tools
from bot.support.cache import digest
from bot.support.dirs import write_files
from bot.support.process import LimitExceeded, run_confined
from bot.support.text import decode

_ORIGIN = re.compile(r"    config\.kubernetes\.io/origin: \|\n      (?:path|configuredIn): (.*)\n(?:      .*\n)*")
_CONTEXT = re.compile(r"^Error: |accumulat(ing|ion) (resources|components|err=')[:']? ?|recursed accumulation of path ")


class BuildError(Exception):
    """Kustomize refused. The message holds no object's content."""


def build(
    context: Context, files: Mapping[str, bytes], kustomizations: Mapping[str, Mapping[str, Any]], top: str
) -> list[tuple[str, str]]:
    """Each document of the output, with the file that it came from. The kustomizations must be safe to run."""
    staged = dict(files)
    for folder, data in kustomizations.items():
        traced = {**data, "buildMetadata": ["originAnnotations"]} if folder == top else data
        staged[join(folder, "kustomization.yaml")] = json.dumps(traced, ensure_ascii=False).encode(errors="replace")
    program = tools.find("kustomize")
    key = digest(tools.fingerprint(program), top, *(part for item in sorted(staged.items()) for part in item))

    def cached() -> bytes:
        if not (output := context.cache.get(key)):
            output = _run(program, staged, top)
            context.cache.put(key, output)
        return output

    found = []
    for document, _ in documents(decode(context.cache.memo.get(key, cached))):
        origin = _ORIGIN.search(document + "\n")
        bare = re.sub(r"(?m)^  annotations:\n(?!    )", "", _ORIGIN.sub("", document + "\n")) if origin else document
        found.append((bare, join(top, origin[1].strip("'\"")) if origin else ""))
    return found


def _run(program: Path, files: Mapping[str, bytes], top: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="placement-") as directory:
        root = Path(directory).resolve()
        try:
            write_files(root, files)
            # Flux lifts the restriction too. The staged copy is the limit.
            output = run_confined(program, ["build", "--load-restrictor=LoadRestrictionsNone", f"./{top}"], root)
        except LimitExceeded as error:
            raise BuildError(f"Kustomize was stopped: {error}") from None
        except (OSError, ValueError):
            raise BuildError("its files could not be staged") from None
    if output.code:
        raise BuildError(_cause(output.stderr.replace(f"{root}/", "").replace(str(root), ".")))
    return output.stdout.encode()


def _cause(stderr: str) -> str:
    """The cause in Kustomize's error, without the clause for each folder above it or a quoted object."""
    message = stderr[max(0, stderr.find("Error: ")) :].strip().partition("\n")[0]
    message = _CONTEXT.sub("", message.rpartition("must resolve to a file': ")[2])
    return (
        re.split(r"""\{["\\]|map\[|\[?patch: ["']""", message)[0].strip(" :")[:500]
        or "Kustomize ended without a message"
    )
