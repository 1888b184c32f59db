"""Omni cluster templates: machine sets, their sizes, and the Talos patches of the cluster, a set and a machine."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from bot.clusters.documents import parse
from bot.clusters.formats.talos import ANY_LABEL, GENERATED
from bot.clusters.formats.talos_layers import Readings, TalosLayer, layered
from bot.clusters.inventory import Declaration, File, Inventory
from bot.clusters.taints import BadEntry
from bot.git.tree import join
from bot.placement.pod.workloads import Raw
from bot.render.manifests.files import folders_above
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.words import code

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
    named = (as_text(patch.get("file")) for each in documents for patch in as_maps(each.get("patches")))
    return Inventory(
        declarations=tuple(one for each in sets for one in _pools(file, cluster[0], each, machines)),
        notes=tuple(
            f"The patch {code(name)} is not in the repository, so its nodes may have any label."
            for name in dict.fromkeys(named)
            if name and not _patch_file(file, name)
        ),
    )


def _pools(file: File, cluster: Raw, machine_set: Raw, machines: dict[str, Raw]) -> Iterator[Declaration]:
    """One for each machine that the set lists, or one for all that it takes from a machine class."""
    set_name = as_text(machine_set.get("name")) or machine_set["kind"].lower()
    shared = [*_patches(file, cluster), *_patches(file, machine_set)]
    base = {"machine": {"type": _TYPES[machine_set["kind"]]}, "cluster": GENERATED}
    for number, name in enumerate(as_texts(machine_set.get("machines")), 1):
        found = layered(base, [*shared, *_patches(file, machines.get(name, {}))], f"{set_name}-{number}")
        yield found._replace(size=1, line=file.line_of_name(name))
    if machine_class := as_map(machine_set, "machineClass"):
        stated = as_text(machine_class.get("size"))
        size = int(stated[:9]) if stated.isdecimal() else None  # it may be `unlimited`
        found = layered(base, shared, set_name)
        yield found._replace(size=size, elastic=size is None, line=file.line_of_name(set_name))


def _patches(file: File, owner: Raw) -> Iterator[Readings]:
    for patch in as_maps(owner.get("patches")):
        if name := as_text(patch.get("file")):
            yield TalosLayer(found).readings if (found := _patch_file(file, name)) else [[ANY_LABEL]]
        elif isinstance(inline := patch.get("inline"), str):
            yield [parse(inline, f"{file.path} (an inline patch)")]
        else:
            yield [inline if isinstance(inline, list) else [inline]]


def _patch_file(file: File, name: str) -> File | None:
    """omnictl reads it from the folder where it is run, which is the template's or one above.

    A patch that holds a secret is kept out of git, often with an example in its place.
    """
    for ending, folder in product(("", ".example"), (*reversed(folders_above(file.path)), "")):
        with suppress(FileError):
            return file.other(join(folder, name + ending))
    return None
