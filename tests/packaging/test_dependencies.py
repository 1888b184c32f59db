import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[2]


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace("_", "-") for each in requirements}


def test_every_imported_package_is_declared_and_pinned():
    graph = grimp.build_graph("bot", include_external_packages=True, cache_dir=None)
    imported = {module.partition(".")[0] for module in graph.modules} - {"bot", *sys.stdlib_module_names}
    providers = packages_distributions()
    declared = names(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert {module for module in imported if not names(providers[module]) & declared} == set()
    assert declared - names((ROOT / "constraints.txt").read_text().split()) == set()
