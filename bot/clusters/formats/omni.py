"""Omni cluster templates: machine sets, their sizes, and the Talos patches of the cluster, a set and a machine."""

from collections.abc import Iterator
from contextlib import suppress

from bot.clusters.documents import parse
from bot.clusters.formats.talos_layers import Layer, Readings, layered
from bot.clusters.inventory import Declaration, File, Inventory
from bot.clusters.taints import BadEntry
from bot.git.tree import join
from bot.placement.parsing import integer
from bot.placement.workloads import Raw
from bot.render.manifests.files import folders_above
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_TYPES = {"ControlPlane": "controlplane", "Workers": "worker"}


def read(file: File) -> Inventory | None:
    documents = [each for each in as_maps(file.documents) if "apiVersion" not in each]
    sets = [each for each in documents if as_text(each.get("kind")) in _TYPES]
    if not sets:
        return None
    cluster = [each for each in documents if each.get("kind") == "Cluster"]
    if len(cluster) != 1:
        raise BadEntry("an Omni cluster template needs one document of `kind: Cluster`")
    machines = {as_text(each.get("name")): each for each in documents if each.get("kind") == "Machine"}
    return Inventory(declarations=tuple(one for each in sets for one in _pools(file, cluster[0], each, machines)))


def _pools(file: File, cluster: Raw, machine_set: Raw, machines: dict[str, Raw]) -> Iterator[Declaration]:
    """One for each machine that the set lists, or one for all that it takes from a machine class."""
    set_name = as_text(machine_set.get("name")) or machine_set["kind"].lower()
    shared = [*_patches(file, cluster), *_patches(file, machine_set)]
    base = {"machine": {"type": _TYPES[machine_set["kind"]]}}
    for number, name in enumerate(as_texts(machine_set.get("machines")), 1):
        found = layered(base, [*shared, *_patches(file, machines.get(name, {}))], f"{set_name}-{number}")
        yield found._replace(size=1, line=file.line_of_name(name))
    if machine_class := as_map(machine_set, "machineClass"):
        size = integer(machine_class.get("size"), None)  # or `unlimited`
        found = layered(base, shared, set_name)
        yield found._replace(size=size, elastic=size is None, line=file.line_of_name(set_name))


def _patches(file: File, owner: Raw) -> Iterator[Readings]:
    for patch in as_maps(owner.get("patches")):
        if name := as_text(patch.get("file")):
            yield Layer(_patch_file(file, name)).readings
        elif isinstance(inline := patch.get("inline"), str):
            yield [parse(inline, f"{file.path} (an inline patch)")]
        else:
            yield [inline if isinstance(inline, list) else [inline]]


def _patch_file(file: File, name: str) -> File:
    """omnictl reads it from the folder where it is run, which is the template's or one above."""
    for folder in (*reversed(folders_above(file.path)), ""):
        with suppress(FileError):
            return file.other(join(folder, name))
    raise FileError(join(file.folder, name), None, f"no such file; {file.path} names it as a patch")
