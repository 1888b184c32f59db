"""Find Nomad's inventories in a repository, for `init`."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bot.clusters.inventory import File
from bot.clusters.nomad import read_clients
from bot.git import Tree
from bot.support.errors import FileError

_CANDIDATE = re.compile(r"\.(hcl|json|ya?ml|conf|j2|tf?t?m?pl)$")
_EXCLUDED = re.compile(
    r"(?i)(^|/)[._]?(tests?|testdata|fixtures|examples?|samples?|docs?|archived?|old|vendor|node_modules|molecule)/"
    r"|[-_.](example|sample)\b"
)
_STATES_DATACENTER = re.compile(r"(?m)^datacenter *=")


def find_inventories(tree: Tree) -> tuple[list[str], list[str]]:
    """The paths of node objects, and the paths of client agent files with the settings that they share."""
    files = list(_files(tree))
    readable = list(filter(_has_clients, files))
    agents = [each for each in readable if each.is_agent_file]
    lacking = {each.folder for each in agents if not _STATES_DATACENTER.search(each.text)}
    shared = [
        each
        for each in files
        if each.folder in lacking
        and _STATES_DATACENTER.search(each.text)
        and not re.search(r"consul|vault", each.path.rpartition("/")[2])
        and not re.search(r"(?m)^(client|server)\b", each.text)
    ]
    observed = [each.path for each in readable if not each.is_agent_file]
    return observed, sorted(each.path for each in agents + shared)


def _files(tree: Tree) -> Iterator[File]:
    for path in sorted(tree.files):
        if _CANDIDATE.search(path) and not _EXCLUDED.search(path):
            with suppress(FileError):
                if (file := File(path, tree.read)).is_for_nomad:
                    yield file


def _has_clients(file: File) -> bool:
    with suppress(FileError):
        return bool(read_clients([file]).clients)
    return False
