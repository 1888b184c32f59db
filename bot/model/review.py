"""What a review says."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

Values = Mapping[str, Any]


class Severity(IntEnum):
    NOTE = 1
    WARNING = 2
    ERROR = 3

    def __str__(self) -> str:
        return self.name.lower()


class Status(StrEnum):
    NEW = "new"
    EXISTING = "existing"
    RESOLVED = "resolved"


class Outcome(StrEnum):
    PASSED = "passed"
    UNCHECKED = "unchecked"  # nothing failed, but something that the change touches was not rendered
    FAILED = "failed"


class Location(NamedTuple):
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Hunk(NamedTuple):
    """Lines `first` to `last` of a file at head, and what replaces them."""

    path: str
    first: int
    last: int
    text: str


class Fix(NamedTuple):
    """What resolves a finding. `values` and `patch` were rendered and seen to work."""

    values: Values | None = None
    patch: str | None = None  # a unified diff for `git apply`
    hunks: tuple[Hunk, ...] = ()  # the same patch, for a suggestion
    contents: tuple[tuple[str, bytes], ...] = ()  # the same patch, as each file's new content
    advice: str = ""
    summary: str = ""  # what the patch does, and what rendering it showed
    settles: tuple[str, ...] = ()  # the ids of the findings that no longer fail the check with the patch
    values_files: tuple[str, ...] = ()  # where `values` belong: the file of each cluster that needs them
    example: Values | None = None  # YAML that goes with the advice; it was not rendered
    caution: str = ""  # the harm that `values` do too
    reminder: str = ""  # what the repository's CI wants beside the patch


class ClusterFit(NamedTuple):
    """One row of the table of clusters. A count reads "3 of 5 nodes" or "up to 3 of 5 nodes"; None: it is not there."""

    cluster: str
    before: str | None
    after: str | None
    stranded: bool  # no node takes it at head
    why: str = ""  # why no node takes it, or why that is unknown of some


class Acknowledgement(NamedTuple):
    user: str
    reason: str


class ClusterSentence(NamedTuple):
    """A sentence of a finding's message that is about one cluster."""

    cluster: str
    text: str
    in_table: bool  # the cluster's row in `fits` says the same


class Headline(NamedTuple):
    """The first line of a review, such as "2 workloads" + "will fail to upgrade"."""

    urgency: int  # from 0 to 100. Among the findings of the highest severity, the most urgent rule gives the line
    noun: str  # what is counted: "workload", "source" (which is named instead), or a word for the rule's subject
    effect: str


class Resolution(NamedTuple):
    """A rule's own words for a finding that is gone."""

    headline: str
    phrase: str  # stands between the subject and the workloads


class Wording(NamedTuple):
    """How a report words and orders the findings of one rule."""

    headline: Headline | None = None
    resolution: Resolution | None = None
    speaks_for: tuple[str, ...] = ()  # rules whose message is not shown beside this one's on the same subject
    strands: bool = False  # its fault can leave a workload without a node, which the headline then says first
    stranded: str = "stay Pending"  # what that workload will then do


class Finding(NamedTuple):
    """One fault of one source, and whether the change brings, keeps or resolves it."""

    id: str
    rule: str
    severity: Severity
    status: Status
    source: str
    workload: str | None
    message: str  # plain text with `code` in backticks; it holds text from the pull request
    subject: str = ""
    clusters: tuple[str, ...] = ()
    location: Location | None = None
    fix: Fix | None = None
    fits: tuple[ClusterFit, ...] = ()
    cause: str = ""  # findings with one cause are told as one item
    acknowledged: Acknowledgement | None = None
    summary: str = ""  # the message without its `sentences`
    sentences: tuple[ClusterSentence, ...] = ()
    remedy: str = ""  # the rule's general advice
    wording: Wording = Wording()
    fingerprint: str = ""  # tells it from every other finding, also from one that had the same id in an earlier push
    affected: Location | None = None  # the line that suffers, where `location` is the edit that causes it

    @property
    def counts(self) -> bool:
        """Whether it may notify anyone or fail a check."""
        return self.status is Status.NEW and self.acknowledged is None


class Change(NamedTuple):
    """A placement field of a workload whose meaning differs between base and head."""

    source: str
    workload: str
    field: str
    before: Any
    after: Any
    effect: str = "changes"  # or "tightens", "loosens", and of a workload "is new", "is gone"
    variants: tuple[str, ...] = ()
    fits: tuple[ClusterFit, ...] = ()


class Skip(NamedTuple):
    """Something that was not checked."""

    source: str
    reason: str
    unchecked: bool = True  # False: nothing that the change touches went unreviewed because of it
    host_down: bool = False  # a host did not answer, so a later try may check it


class Review(NamedTuple):
    """The result of a check or an audit."""

    base: str | None  # the merge base; None in an audit
    head: str
    findings: tuple[Finding, ...] = ()
    changes: tuple[Change, ...] = ()
    skipped: tuple[Skip, ...] = ()
    notices: tuple[str, ...] = ()  # remarks on the review itself, such as whose config was used
    sources: tuple[str, ...] = ()  # those that were reviewed
    fail_on: Severity | None = Severity.ERROR
    fail_unchecked: bool = False
    undeployed: tuple[str, ...] = ()  # files that hold workloads and are known not to be deployed; `skipped` says why
    inputs: tuple[str, ...] = ()  # files, folders and globs. A change to one on the base branch may alter this review
    not_in_inventory: Mapping[str, tuple[str, ...]] = {}  # what each cluster's counts leave out, such as "capacity"

    def with_status(self, status: Status) -> list[Finding]:
        return [finding for finding in self.findings if finding.status is status]

    @property
    def failing(self) -> list[Finding]:
        return [each for each in self.findings if each.counts and self.fail_on and each.severity >= self.fail_on]

    @property
    def passes_with_patches(self) -> bool:
        """Whether the check fails, and would pass with all the patches of the findings that count."""
        settled = {id for each in self.findings if each.counts and each.fix for id in each.fix.settles}
        is_complete = not (self.unchecked and self.fail_unchecked)
        return is_complete and bool(self.failing) and all(each.id in settled for each in self.failing)

    @property
    def unchecked(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.unchecked]

    @property
    def outcome(self) -> Outcome:
        if self.failing or (self.unchecked and self.fail_unchecked):
            return Outcome.FAILED
        return Outcome.UNCHECKED if self.unchecked else Outcome.PASSED

    @property
    def is_quiet(self) -> bool:
        """Whether there is nothing to comment on."""
        return not self.changes and all(each.status is Status.EXISTING for each in self.findings)
