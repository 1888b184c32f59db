"""The systems and architectures of the nodes that may take a pod."""

from bot.placement.cluster.nodes import Cluster, Node
from bot.placement.match.filters import DOWN
from bot.placement.match.verdict import Verdict
from bot.placement.pod.labels import ARCH, OS
from bot.scheduling import Nodes, positions

USUAL = "linux/amd64"


def is_mixed(cluster: Cluster) -> bool:
    return any(_platform(each) not in ("", USUAL) for each in cluster.nodes)


def by_platform(verdict: Verdict) -> dict[str, Nodes]:
    """The fitting nodes whose platform is known, by that platform."""
    found: dict[str, Nodes] = {}
    for at in positions(verdict.despite(*DOWN)):
        if platform := _platform(verdict.index.nodes[at]):
            found[platform] = found.get(platform, 0) | 1 << at
    return found


def _platform(node: Node) -> str:
    system = node.labels.get(OS, "linux")
    architecture = node.labels.get(ARCH, "amd64" if system == "windows" else "")
    return f"{system}/{architecture}" if architecture else ""
