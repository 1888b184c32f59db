"""What a branch's config says about when and how to post. It is read from git, exactly as a review reads it."""

import contextlib
import re
from pathlib import Path

from bot.config import NAME, Config, read_config
from bot.git import Repository
from bot.support.errors import ConfigError, FileError


def read_policy(clone: Path, commit: str) -> Config:
    """The config at the commit, or the defaults if the file is missing or broken."""
    with contextlib.closing(Repository(clone)) as repository:
        tree = repository.tree_of(commit)
        try:
            return read_config(tree) or Config()
        except ConfigError:
            with contextlib.suppress(FileError):  # a typo elsewhere in the file must not let forks through
                if re.search(rb"forks\W+ask", tree.read(NAME)):
                    return Config(forks="ask")
            return Config()
