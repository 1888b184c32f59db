"""What admission does to a pod: the defaults that it gets, and why it is refused. `CHECKS` lists the refusing steps."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from bot.placement.cluster.state import BUILT_IN_PRIORITIES, ClusterState, Limit, Plugin
from bot.placement.match.mutation import namespace_selector
from bot.placement.pod.constraints import UNKNOWN, is_made_up
from bot.placement.pod.quantities import ONE, Amounts, rounded
from bot.placement.pod.resources import Container, Resources
from bot.placement.pod.security import AUTOPILOT, BASELINE, RESTRICTED
from bot.placement.pod.workloads import Workload

T = TypeVar("T")

ENFORCE = "pod-security.kubernetes.io/enforce"
_BEFORE_RESTRICTED_SETTLED = re.compile(r"v1\.(1?[0-9]|2[0-4])")
_NOT_ON_FARGATE = ("hostNetwork", "hostPID", "hostIPC", "hostPath", "hostPort", "privileged")


class Rejection(NamedTuple):
    kind: str  # what refuses the pod, such as LimitRange or Pod Security
    resource: str  # the resource or the field of the pod that it is about
    detail: str  # a clause, with `code` in backticks
    is_policy: bool = False  # it is `pod-refused`. The others are `invalid-constraint`
    text: str = ""  # of a policy: what stands on the offending line
    setting: str = ""  # of a policy: a sentence on what in the cluster makes it apply
    is_assumed: bool = False  # it rests on a setting of the platform that the running cluster may not have


def with_default_resources(workload: Workload, state: ClusterState) -> Workload:
    """The workload with the requests and limits that its namespace gives to containers which state none."""
    limits = [each for each in _limits(workload, state) if each.type == "Container"]
    if not limits:
        return workload
    containers = workload.resources.containers
    for limit in limits:
        containers = tuple(
            each._replace(
                requests={**limit.default_requests, **each.requests}, limits={**limit.default_limits, **each.limits}
            )
            for each in containers
        )
    return replace(workload, resources=replace(workload.resources, containers=containers))


def rejections(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    """Why admission refuses the pod. The workload must have its default resources already."""
    return (each for check in CHECKS for each in check(workload, state))


def _pod_security(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    labels, default = state.namespaces.get(workload.namespace), state.pod_security
    if labels is None and default and _is_first_to_need_a_label(workload, state):
        labels = {}
    if labels is None or UNKNOWN in workload.namespace or any(UNKNOWN in key for key in labels):
        return
    if default and workload.namespace in default.exempt:
        return
    level = labels.get(ENFORCE) or (default.level if default else "")
    where = f"the namespace `{workload.namespace}`"
    setting = (
        f"{where} enforces `{level}`"
        if ENFORCE in labels
        else f"Talos enforces `{level}`, since {where} has no label `{ENFORCE}`"
    )
    is_restricted = level == RESTRICTED and not _BEFORE_RESTRICTED_SETTLED.fullmatch(
        labels.get(f"{ENFORCE}-version", "")
    )
    for each in workload.violations if level in (BASELINE, RESTRICTED) else ():
        if each.level == BASELINE or (each.level == RESTRICTED and is_restricted):
            yield Rejection("Pod Security", each.field, each.detail, True, each.text, setting, ENFORCE not in labels)


def _is_first_to_need_a_label(workload: Workload, state: ClusterState) -> bool:
    """True if Argo CD made the namespace, and no pod at base shows that someone labelled it by hand."""
    if workload.namespace not in state.implied_namespaces or workload.identity not in state.added:
        return False
    neighbours = (each for each in state.at_base() if each.namespace == workload.namespace)
    return all(one.level != BASELINE for each in neighbours for one in each.violations)


def _limits_and_quotas(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    resources, limits = workload.resources, _limits(workload, state)
    if not resources.complete or any(each.type == UNKNOWN for each in limits):
        return
    for limit in limits:
        if limit.type == "Container":
            for each in resources.containers:
                yield from _outside(limit, f"container `{each.name}`", each.requests, each.limits)
            yield from _above_pod_level(limit, resources)
        elif limit.type == "Pod":
            own = replace(resources, overhead={})
            yield from _outside(limit, "the pod", own.total(_requests), own.total(_container_limits))
    for quota in _in_namespace(state.quotas, workload.namespace):
        yield from _over_quota(quota.hard, resources)


def _autopilot(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    setting = "Autopilot allows that only to the workloads on its allowlists"
    for each in workload.violations if Plugin.AUTOPILOT_CONSTRAINTS in state.plugins else ():
        if each.level == AUTOPILOT and not _is_gke_namespace(workload.namespace):
            yield Rejection("GKE Autopilot", each.field, each.detail, True, each.text, setting, is_assumed=True)


def _fargate(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    if workload.is_daemon or not any(each.selects(workload) for each in state.fargate):
        return
    for each in workload.violations:
        if each.level == BASELINE and each.text in _NOT_ON_FARGATE:
            yield Rejection("Fargate", each.field, each.detail, True, each.text, "a Fargate profile selects them")


def lacks_critical_quota(workload: Workload, state: ClusterState) -> bool:
    """Whether GKE admits the pod's priority only with a ResourceQuota, and none of the known ones is for it."""
    name, namespace = workload.priority_class, workload.namespace
    is_limited = Plugin.CRITICAL_PRIORITY_QUOTA in state.plugins and name in BUILT_IN_PRIORITIES
    if not (is_limited and namespace) or is_made_up(namespace):
        return False
    scopes = [each.priority_classes for each in _in_namespace(state.quotas, namespace)]
    return not (_is_gke_namespace(namespace) or any(each is None or name in each for each in scopes))


def _critical_priority(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    if "quotas" in state.listed and lacks_critical_quota(workload, state):
        name = workload.priority_class
        setting = f"`{workload.namespace}` has no ResourceQuota whose `scopeSelector` names that class"
        yield Rejection("GKE", "priorityClassName", f"has the priority `{name}`", True, name, setting)


def _namespace_selector(workload: Workload, state: ClusterState) -> Iterator[Rejection]:
    for each in namespace_selector(workload, state, state.plugins):
        for own in workload.placement.node_selector:
            if own.key == each.key and own != each:
                setting = f"the namespace `{workload.namespace}` selects `{each}`"
                yield Rejection(
                    "Its namespace's node selector", "nodeSelector", f"selects `{own}`", True, own.key, setting
                )


def _is_gke_namespace(name: str) -> bool:
    return name == "kube-system" or name.startswith("gke-")


CHECKS: Sequence[Callable[[Workload, ClusterState], Iterator[Rejection]]] = (
    _limits_and_quotas,
    _pod_security,
    _autopilot,
    _fargate,
    _critical_priority,
    _namespace_selector,
)


def _limits(workload: Workload, state: ClusterState) -> list[Limit]:
    ranges = _in_namespace(state.limit_ranges, workload.namespace) if workload.resources.complete else []
    return [limit for each in ranges for limit in each]


def _in_namespace(objects: Mapping[str, T], namespace: str) -> list[T]:
    return [] if UNKNOWN in namespace else [each for key, each in objects.items() if key.startswith(f"{namespace}/")]


def _requests(container: Container) -> Amounts:
    return container.requests


def _container_limits(container: Container) -> Amounts:
    return container.limits


def _outside(limit: Limit, who: str, requests: Amounts, limits: Amounts) -> Iterator[Rejection]:
    def refused(name: str, detail: str) -> Rejection:
        return Rejection("LimitRange", name, f"{who} {detail}")

    for name, least in limit.minimum.items():
        if requests.get(name, 0) < least:
            yield refused(name, f"requests less `{name}` than the minimum of {rounded(name, least)}")
        elif limits.get(name, least) < least:  # a pod's limit is the sum over those containers that have one
            yield refused(name, f"has a `{name}` limit below the minimum of {rounded(name, least)}")
    for name, most in limit.maximum.items():
        if name not in limits:
            yield refused(name, f"sets no limit for `{name}`")
        elif (asked := max(limits[name], requests.get(name, 0))) > most:
            yield refused(
                name, f"asks for {rounded(name, asked)} of `{name}`, above the maximum of {rounded(name, most)}"
            )
    for name, ratio in limit.max_ratio.items():
        if not requests.get(name) or not limits.get(name) or limits[name] * ONE > ratio * requests[name]:
            yield refused(name, f"needs a `{name}` limit of at most {ratio / ONE:g} times its request")
    for name, default in limit.default_limits.items() if limit.type == "Container" else ():
        if limits.get(name) == default < requests.get(name, 0) and requests[name] <= limit.maximum.get(
            name, requests[name]
        ):
            asked_for = rounded(name, requests[name])
            yield refused(
                name, f"requests {asked_for} of `{name}`, above its default limit of {rounded(name, default)}"
            )


def _above_pod_level(limit: Limit, resources: Resources) -> Iterator[Rejection]:
    """Where the defaults give the containers more than `spec.resources` allows the whole pod."""
    if (pod := resources.pod_level) is None:
        return
    together = Resources(resources.containers).total(_requests)
    for name in limit.default_requests:
        largest = max((each.limits.get(name, 0) for each in resources.containers if not each.is_init), default=0)
        for word, of_pod, amount in (("request", pod.requests, together.get(name, 0)), ("limit", pod.limits, largest)):
            if amount > of_pod.get(name, amount):
                raised = f"the containers' `{name}` {word} to {rounded(name, amount)}"
                yield Rejection("LimitRange", name, f"its defaults raise {raised}, above the pod's own")


def _over_quota(hard: Amounts, resources: Resources) -> Iterator[Rejection]:
    """What the quota refuses even in an empty namespace."""
    for key, most in hard.items():
        word, of = ("limit", _container_limits) if key.startswith("limits.") else ("request", _requests)
        name = key.removeprefix(f"{word}s.")
        lacking = [each.name for each in resources.containers if name not in of(each)]
        if lacking and name in ("cpu", "memory") and not resources.pod_level:
            yield Rejection("ResourceQuota", name, f"container `{lacking[0]}` sets no `{name}` {word}")
        elif (asked := resources.total(of).get(name, 0)) > most:
            detail = (
                f"the pod's `{name}` {word} of {rounded(name, asked)} is above the whole quota of {rounded(name, most)}"
            )
            yield Rejection("ResourceQuota", name, detail)
