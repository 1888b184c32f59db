"""Run `kustomize build` on files that are given, in a folder that holds nothing else."""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bot.git.tree import join
from bot.model.rendering import UnmatchedPatch
from bot.placement.pod.workloads import Raw
from bot.render.context import Context
from bot.render.manifests.documents import documents
from bot.render.manifests.patches import placement_field
from bot.support import tools
from bot.support.cache import digest
from bot.support.dirs import write_files
from bot.support.errors import blame_machine
from bot.support.process import LimitExceeded, run_confined
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.text import decode

_ORIGIN = re.compile(r"    config\.kubernetes\.io/origin: \|\n      (?:path|configuredIn): (.*)\n(?:      .*\n)*")
_PROBE = re.compile(r"(?m)^ +placement-bot-patch-([0-9]{1,9}): matched\n")
_CONTEXT = re.compile(r"^Error: |accumulat(ing|ion) (resources|components|err=')[:']? ?|recursed accumulation of path ")


class BuildError(Exception):
    """Kustomize refused. The message holds no object's content."""


class Built(NamedTuple):
    documents: list[tuple[str, str]]  # each with the file that it came from
    unmatched_patches: tuple[UnmatchedPatch, ...]


def build(context: Context, files: Mapping[str, bytes], kustomizations: Mapping[str, Raw], top: str) -> Built:
    """Build the folder `top`. The kustomizations, given by folder, must be safe to run."""
    staged, probes = dict(files), list[tuple[str, UnmatchedPatch]]()
    for folder, data in kustomizations.items():
        data = _with_probes(data, folder, files, probes)
        traced = {**data, "buildMetadata": ["originAnnotations"]} if folder == top else data
        staged[join(folder, "kustomization.yaml")] = json.dumps(traced, ensure_ascii=False).encode(errors="replace")
    program = tools.find("kustomize")
    key = digest(tools.fingerprint(program), top, *(part for item in sorted(staged.items()) for part in item))

    def cached() -> bytes:
        if not (output := context.cache.get(key)):
            output = _run(program, staged, top)
            context.cache.put(key, output)
        return output

    output, found = decode(context.cache.memo.get(key, cached)), []
    for document, _ in documents(_PROBE.sub("", output)):
        origin = _ORIGIN.search(document + "\n")
        bare = re.sub(r"(?m)^  annotations:\n(?!    )", "", _ORIGIN.sub("", document + "\n")) if origin else document
        found.append((bare, join(top, origin[1].strip("'\"")) if origin else ""))
    matched = {int(number) for number in _PROBE.findall(output)}
    # A kustomization may offer one pin for several kinds, of which a folder has only some.
    served = {probes[number][0] for number in matched if number < len(probes)}
    unmatched = [each for number, each in enumerate(probes) if number not in matched]
    return Built(found, tuple(each for folder, each in unmatched if each.target.get("name") or folder not in served))


def _with_probes(data: Raw, folder: str, files: Mapping[str, bytes], probes: list[tuple[str, UnmatchedPatch]]) -> Raw:
    """The kustomization with a probe before each patch that sets placement: a patch that annotates the same target.

    Kustomize says nothing when a target matches no object. Each probe is appended to `probes`.
    """

    def probe_of(entry: Any) -> list[Raw]:
        patch, target = as_map(entry), as_map(entry, "target")
        file = files.get(join(folder, as_text(patch.get("path"))), b"")
        if not (target and (field := placement_field(as_text(patch.get("patch")) or decode(file, errors="replace")))):
            return []
        metadata = {"name": "any", "annotations": {f"placement-bot-patch-{len(probes)}": "matched"}}
        probes.append((folder, UnmatchedPatch(target, field)))
        return [{"target": target, "patch": json.dumps({"apiVersion": "v1", "kind": "Any", "metadata": metadata})}]

    listed = data.get("patches") or []
    if not isinstance(listed, list):
        return data
    patches = [each for entry in listed for each in (*probe_of(entry), entry)]
    # Kustomize applies these after it has renamed the objects, and the probes before.
    if not data.keys() & {"namePrefix", "nameSuffix", "namespace"}:
        patches += [each for entry in as_maps(data.get("patchesJson6902")) for each in probe_of(entry)]
    return {**data, "patches": patches} if patches else data


def _run(program: Path, files: Mapping[str, bytes], top: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="placement-") as directory:
        root = Path(directory).resolve()
        try:
            write_files(root, files)
            # Flux lifts the restriction too. The staged copy is the limit.
            output = run_confined(program, ["build", "--load-restrictor=LoadRestrictionsNone", f"./{top}"], root)
        except LimitExceeded as error:
            raise BuildError(f"Kustomize was stopped: {error}") from None
        except (OSError, ValueError) as error:
            blame_machine(error)
            raise BuildError("its files could not be staged") from None
    if output.code:
        raise BuildError(_cause(output.stderr.replace(f"{root}/", "").replace(str(root), ".")))
    return output.stdout.encode()


def _cause(stderr: str) -> str:
    """The cause in Kustomize's error, without the clause for each folder above it or a quoted object."""
    stderr = re.sub(r"map\[string\]interface \{\}\(nil\): yaml: unmarshal errors:\s*", "", stderr)
    message = stderr[max(0, stderr.find("Error: ")) :].strip().partition("\n")[0]
    message = _CONTEXT.sub("", message.rpartition("must resolve to a file': ")[2])
    return (
        re.split(r"""\{["\\]|map\[|\[?patch: ["']""", message)[0].strip(" :")[:500]
        or "Kustomize ended without a message"
    )
