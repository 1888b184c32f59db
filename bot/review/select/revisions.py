"""The revisions of a review, and whose config holds for each."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bot.config import NAME, Config, parse_config, read_config
from bot.git import Changed, Repository, Tree
from bot.git.merge import merge
from bot.git.tree import glob_matches, is_within
from bot.model.options import Options
from bot.model.review import Review
from bot.support import parallel
from bot.support.errors import ConfigError
from bot.support.words import did_you_mean

# Outside a chart, no renderer takes placement from these.
_INERT = tuple(".md .rst .adoc .png .jpg .jpeg .gif .svg .pdf .py .go .rs .js .ts .tsx .java .c .h .css .html".split())


class Branch(NamedTuple):
    """The pull request as it is pushed, which is what a reader sees and a patch edits."""

    fork: Tree  # the merge base
    head: Tree
    renamed: Mapping[str, str]  # head's path of each edited file that the base branch has moved


class Outputs(NamedTuple):
    """The files that another tool rendered, which are reviewed in place of the sources."""

    root: str
    before: tuple[str, ...]
    after: tuple[str, ...]


class Revisions(NamedTuple):
    """The files that a review compares: the base branch's tip, and what the merge makes of it."""

    repository: Repository
    options: Options
    tip: Tree  # of the base branch, which gives the policy
    base: Tree | None  # the tip again; None in an audit
    head: Tree
    changed: Changed
    policy: Config
    base_config: Config
    head_config: Config
    notices: tuple[str, ...] = ()
    branch: Branch | None = None  # None where the base branch has not moved, so that `base` and `head` say it all
    outputs: Outputs | None = None

    @classmethod
    def of_change(
        cls, repo: Path | str | Repository, base: str | None, head: str | None, options: Options
    ) -> "Revisions":
        repository = _opened(repo)
        after, target = parallel.both(
            lambda: repository.tree(head), lambda: repository.resolve(base) if base else repository.default_branch()
        )
        tip, fork = parallel.both(
            lambda: repository.tree_of(target),
            lambda: repository.merge_base(target, after.sha or "HEAD"),
        )
        branch = None
        if fork != target:
            merged = merge(repository, repository.tree_of(fork), tip, after)
            branch, after = Branch(repository.tree_of(fork), after, merged.renamed), merged.tree
        changed = repository.changed(tip, after)
        return cls(repository, options, tip, tip, after, changed, *_configs(tip, after, options), branch)

    @classmethod
    def of_one(
        cls, repo: Path | str | Repository, head: str | None, options: Options, base: str | None = None
    ) -> "Revisions":
        repository = _opened(repo)
        tree = repository.tree(head)
        tip = repository.tree(base) if base else tree
        policy, _, config, notices = _configs(tip, tree, options)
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
        base, policy = self.branch.fork if self.branch else self.base, self.policy
        return Review(
            base.sha if base else None,
            self.head.sha,
            notices=self.notices,
            fail_on=policy.fail_on,
            fail_unchecked=policy.on_unchecked == "fail",
            inputs=(NAME, *sorted({*self.changed, *(self.branch.renamed.values() if self.branch else ())})),
        )


def is_outdated(inputs: Sequence[str], changed: Collection[str]) -> bool:
    """Whether a review with those `inputs` may come out otherwise once the base branch has changed those files."""
    readable = [path for path in changed if not path.endswith(_INERT)]
    is_matched = (is_within(path, each) or glob_matches(each, path) for each in inputs for path in readable)
    return not set(inputs).isdisjoint(changed) or any(is_matched)


def _opened(repo: Path | str | Repository) -> Repository:
    return repo if isinstance(repo, Repository) else Repository(repo)


def _folders(path: str) -> list[str]:
    return ["", *(path[: end + 1] for end, letter in enumerate(path) if letter == "/")]


def _configs(tip: Tree, head: Tree, options: Options) -> tuple[Config, Config, Config, tuple[str, ...]]:
    """The policy, base's config and head's. Policy is the base branch's, so that a change cannot silence itself."""
    if file := options.config_file:
        try:
            given = _with_known_rules(parse_config(file.read_bytes(), str(file)))
        except OSError as error:
            raise ConfigError(str(file), None, (error.strerror or "cannot be read").lower()) from None
        return given, given, given, ()
    at_tip = _read(tip)
    at_head = at_tip if head.files.get(NAME) == tip.files.get(NAME) else _read(head)
    if isinstance(at_head, ConfigError):
        raise at_head
    own = at_head or Config()
    if isinstance(at_tip, Config):
        return at_tip, at_tip, own, ()
    notice = (
        f"The base branch {'has no' if at_tip is None else 'has a broken'} `{NAME}`, so this change's own was used."
    )
    return own, own, own, (notice,) if at_head else ()


def _read(tree: Tree) -> Config | ConfigError | None:
    try:
        config = read_config(tree)
        return config and _with_known_rules(config)
    except ConfigError as error:
        return error


def _with_known_rules(config: Config) -> Config:
    for name, line in config.rule_mentions:
        from bot.rules import all_rules  # not at the top, so that a change to documents ends before the rules load

        if name not in all_rules():
            raise ConfigError(config.path, line, f'unknown rule "{name}"; {did_you_mean(name, all_rules())}')
    return config
