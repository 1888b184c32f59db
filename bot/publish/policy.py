"""What a branch's config says about when and how to post. It is read from git, exactly as a review reads it."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from bot.config import NAME, Config, read_config
from bot.git import Repository
from bot.support.cache import digest
from bot.support.errors import ConfigError, FileError


class Policy(NamedTuple):
    config: Config  # the defaults, if the file is missing or broken
    fingerprint: str  # changes with the config and with each inventory that it names


def read_policy(clone: Path, commit: str) -> Policy:
    with contextlib.closing(Repository(clone)) as repository:
        tree = repository.tree_of(commit)
        try:
            config = read_config(tree) or Config()
        except ConfigError:
            config = Config()
            with contextlib.suppress(FileError):  # a typo elsewhere in the file must not let forks through
                config = Config(forks="ask") if re.search(rb"forks\W+ask", tree.read(NAME)) else config
        inventories = (path for each in config.clusters for glob in each.nodes + each.pools for path in tree.glob(glob))
        entries = (f"{path} {tree.files.get(tree.resolve(path) or '')}" for path in (NAME, *inventories))
        return Policy(config, digest(*entries))
