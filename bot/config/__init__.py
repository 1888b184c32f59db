"""Read `.placement.yaml`, a repository's settings for its reviews."""

from bot.config.reader import parse_config
from bot.config.values import NAME, ChartConfig, ClusterConfig, Config, Ignore, JobConfig, VariantConfig
from bot.git import Tree
from bot.support.errors import ConfigError, FileError

__all__ = [
    "NAME",
    "ChartConfig",
    "ClusterConfig",
    "Config",
    "Ignore",
    "JobConfig",
    "VariantConfig",
    "parse_config",
    "read_config",
]


def read_config(tree: Tree) -> Config | None:
    """The tree's config, or None if the repository has not opted in."""
    if NAME not in tree.files:
        return None
    try:
        return parse_config(tree.read(NAME), NAME)
    except FileError as error:
        raise ConfigError(error.path, error.line, error.cause) from None
