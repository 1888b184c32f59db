"""The revisions of a review, and whose config holds for each."""

from pathlib import Path
from typing import NamedTuple

from bot.config import NAME, Config, parse_config, read_config
from bot.git import Changed, Repository, Tree
from bot.model.options import Options
from bot.model.review import Review
from bot.support import parallel
from bot.support.errors import ConfigError

# Outside a chart, no renderer takes placement from these.
_INERT = tuple(".md .rst .adoc .png .jpg .jpeg .gif .svg .pdf .py .go .rs .js .ts .tsx .java .c .h .css .html".split())


class Revisions(NamedTuple):
    repository: Repository
    options: Options
    tip: Tree  # of the base branch
    base: Tree | None  # the merge base; None in an audit
    head: Tree
    changed: Changed
    policy: Config
    base_config: Config
    head_config: Config
    notices: tuple[str, ...] = ()

    @classmethod
    def of_change(
        cls, repo: Path | str | Repository, base: str | None, head: str | None, options: Options
    ) -> "Revisions":
        repository = _opened(repo)
        after, target = parallel.both(
            lambda: repository.tree(head), lambda: repository.resolve(base) if base else repository.default_branch()
        )
        tip, fork = parallel.both(
            lambda: repository.tree_of(target), lambda: repository.merge_base(target, after.sha or "HEAD")
        )
        before = repository.tree_of(fork)
        changed = repository.changed(before, after)
        return cls(repository, options, tip, before, after, changed, *_configs(tip, before, after, options))

    @classmethod
    def of_one(
        cls, repo: Path | str | Repository, head: str | None, options: Options, base: str | None = None
    ) -> "Revisions":
        repository = _opened(repo)
        tree = repository.tree(head)
        tip = repository.tree(base) if base else tree
        policy, _, config, notices = _configs(tip, tip, tree, options)
        return cls(repository, options, tip, None, tree, Changed(), policy, config, config, notices)

    def is_inert(self) -> bool:
        """Whether it is plain, without looking for sources, that the change touches none."""
        if not all(path.endswith(_INERT) and path in self.head.files for path in self.changed):
            return False
        if not any(path.endswith(("Chart.yaml", "kustomization.yaml")) for path in self.head.files):
            return False  # if there is no source at all, the review is to say so
        trees = (self.head, self.base or self.head)
        return not any(
            folder + "Chart.yaml" in tree.files for path in self.changed for folder in _folders(path) for tree in trees
        )

    def empty_review(self) -> Review:
        base, policy = self.base.sha if self.base else None, self.policy
        return Review(
            base,
            self.head.sha,
            notices=self.notices,
            fail_on=policy.fail_on,
            fail_unchecked=policy.on_unchecked == "fail",
            inputs=(NAME, *sorted(self.changed)),
        )


def _opened(repo: Path | str | Repository) -> Repository:
    return repo if isinstance(repo, Repository) else Repository(repo)


def _folders(path: str) -> list[str]:
    return ["", *(path[: end + 1] for end, letter in enumerate(path) if letter == "/")]


def _configs(tip: Tree, base: Tree, head: Tree, options: Options) -> tuple[Config, Config, Config, tuple[str, ...]]:
    """The policy, base's config and head's. Policy is the base branch's, so that a change cannot silence itself."""
    if file := options.config_file:
        try:
            given = _with_known_rules(parse_config(file.read_bytes(), str(file)))
        except OSError as error:
            raise ConfigError(str(file), None, (error.strerror or "cannot be read").lower()) from None
        return given, given, given, ()
    by_content = {tree.files.get(NAME): tree for tree in (tip, base, head)}
    read = {entry: _read(tree) for entry, tree in by_content.items()}
    at_tip, at_base, at_head = (read[tree.files.get(NAME)] for tree in (tip, base, head))
    if not isinstance(at_head, Config) and at_head is at_base and isinstance(at_tip, Config):
        # The branch was cut before the config was added or repaired.
        return at_tip, at_tip, at_tip, ()
    if isinstance(at_head, ConfigError):
        raise at_head
    own = at_head or Config()
    notices: tuple[str, ...] = ()
    if at_head and not isinstance(at_tip, Config):
        state = "has no" if at_tip is None else "has a broken"
        notices = (f"The base branch {state} `{NAME}`, so this change's own was used.",)
    policy = at_tip if isinstance(at_tip, Config) else own
    before = at_base if isinstance(at_base, Config) else own
    return policy, _with_later_clusters(before, before, policy), _with_later_clusters(own, before, policy), notices


def _with_later_clusters(config: Config, at_base: Config, at_tip: Config) -> Config:
    """The config with the clusters that the base branch has listed since the change was cut from it."""
    known = (*at_base.clusters, *config.clusters)
    names, files = {each.name for each in known}, {path for each in known for path in each.nodes + each.pools}
    later = [each for each in at_tip.clusters if each.name not in names and files.isdisjoint(each.nodes + each.pools)]
    if not later:
        return config
    home = config.home or at_tip.home
    return config._replace(clusters=tuple(each._replace(home=each.name == home) for each in (*config.clusters, *later)))


def _read(tree: Tree) -> Config | ConfigError | None:
    try:
        config = read_config(tree)
        return config and _with_known_rules(config)
    except ConfigError as error:
        return error


def _with_known_rules(config: Config) -> Config:
    if config.rule_mentions:
        from bot.rules import rule_names
        from bot.support.words import did_you_mean

        for name, line in config.rule_mentions:
            if name not in rule_names():
                raise ConfigError(config.path, line, f'unknown rule "{name}"; {did_you_mean(name, rule_names())}')
    return config
