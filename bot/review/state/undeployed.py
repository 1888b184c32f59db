"""The classes and claims in files that lie beside a kustomization which does not list them."""

import re

from bot.git.tree import join
from bot.placement.cluster.entries import DEPLOYED_SECTIONS, entries_of, key_of
from bot.render.context import Context
from bot.render.manifests.files import kustomization_in
from bot.render.manifests.output import read_plain
from bot.render.overlay.layout import Layout
from bot.sources.gitops.scan import is_sample, scan_manifests

_REFERRED_TO = re.compile(rb"(?m)^kind: *(?:(?:Storage|Priority|Runtime)Class|PersistentVolumeClaim|ResourceClaim)")


def undeployed_objects(context: Context) -> dict[tuple[str, str], str]:
    """The file of each, by its field of the state and its key."""
    tree, found = context.tree, dict[tuple[str, str], str]()
    for file, data in scan_manifests(tree).manifests.items():
        folder = join(file, "..")
        if not _REFERRED_TO.search(data) or is_sample(file) or not kustomization_in(tree, folder):
            continue
        layout = Layout.of(context, folder)
        if not layout.error and file not in layout.files:
            for name, entries in entries_of(each.raw for each in read_plain(tree, [file]).manifests).items():
                found |= {(DEPLOYED_SECTIONS[name].attribute, key_of(name, each)): file for each in entries}
    return found
