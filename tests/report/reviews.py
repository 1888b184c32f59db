"""Reviews of each shape that a report must tell."""

from bot.model.explanation import ExplainedCluster, ExplainedConstraint, ExplainedNode, Explanation
from bot.model.review import (
    Acknowledgement,
    Change,
    ClusterFit,
    Finding,
    Fix,
    Hunk,
    Location,
    Review,
    Severity,
    Skip,
    Status,
)
from bot.rules import all_rules


def words_of(name):
    """The fields that a finding takes from its rule."""
    return {"remedy": all_rules()[name].remedy, "wording": all_rules()[name].wording}


BASE, HEAD = "1" * 40, "2" * 40
POOL = "node.webgrip.io/pool"
HELPERS = "charts/worker/templates/_helpers.tpl"
PATCH = f"""\
--- a/{HELPERS}
+++ b/{HELPERS}
@@ -39,4 +39,3 @@
   restartPolicy: Never
-  nodeSelector:
-    {POOL}: worker
+  nodeSelector: {{{{ toJson .Values.nodeSelector }}}}
   containers:
"""
FITS = (
    ClusterFit("homelab", "5 of 5 nodes", "3 of 5 nodes", False),
    ClusterFit(
        "staging", "4 of 4 nodes", "0 of 4 nodes", True, "4 lack the label; the nearest is `code14.nl/pool=worker`"
    ),
)
HOME_ONLY = Finding(
    id="d4e5f6",
    rule="home-only",
    severity=Severity.ERROR,
    status=Status.NEW,
    source="charts/worker",
    workload="ScaledJob/worker",
    message=f"`ScaledJob/worker` requires `{POOL}=worker`, a private label.",
    subject=POOL,
    clusters=("staging",),
    location=Location(HELPERS, 41),
    fits=FITS,
    **words_of("home-only"),
)
HARDCODED = HOME_ONLY._replace(
    id="a1b2c3",
    rule="hardcoded",
    **words_of("hardcoded"),
    message=f"`ScaledJob/worker` requires `{POOL}=worker`. It is a constant, so no value can change it.",
    fix=Fix(
        patch=PATCH,
        hunks=(Hunk(HELPERS, 40, 41, "  nodeSelector: {{ toJson .Values.nodeSelector }}"),),
        summary="Make it a value. Rendered with this patch, the manifests stay the same.",
        settles=("a1b2c3", "d4e5f6"),
    ),
)
CHANGE = Change("charts/worker", "ScaledJob/worker", "nodeSelector", {}, {POOL: "worker"}, "tightens", fits=FITS)
DEPRECATED = Finding(
    id="0f0f0f",
    rule="deprecated-label",
    **words_of("deprecated-label"),
    severity=Severity.WARNING,
    status=Status.EXISTING,
    source="charts/web",
    workload="Deployment/web",
    message="`Deployment/web` needs `beta.kubernetes.io/os`, which is deprecated.",
    subject="beta.kubernetes.io/os",
    location=Location("charts/web/values.yaml", 7),
)
SKIP = Skip("charts/web", "the dependency `redis` is out of reach")


def review(*findings, **fields):
    left_out = dict.fromkeys(("homelab", "staging"), ("capacity", "existing volumes"))
    usual = {"sources": ("charts/worker",), "not_in_inventory": left_out}
    return Review(**{"base": BASE, "head": HEAD, "findings": findings, **usual} | fields)


def stranded(number, **fields):
    return [
        HOME_ONLY._replace(
            id=f"{index:06x}",
            rule="unschedulable",
            **words_of("unschedulable"),
            source=f"apps/app{index}",
            workload=f"Deployment/app{index}",
            message=f"No node of `staging` accepts `Deployment/app{index}`.",
            location=Location(f"apps/app{index}/release.yaml", 20),
            **fields,
        )
        for index in range(number)
    ]


INCIDENT = review(HOME_ONLY, HARDCODED, DEPRECATED, changes=(CHANGE,), skipped=(SKIP._replace(unchecked=False),))
FIXED = review(
    HARDCODED._replace(status=Status.RESOLVED, fix=None),
    HOME_ONLY._replace(
        status=Status.EXISTING,
        location=Location("charts/worker/values.yaml", 12),
        fix=Fix(values={"worker": {"nodeSelector": None}}),
        fits=tuple(fit._replace(before=fit.after) for fit in FITS),
    ),
)
REVIEWS = {
    "incident": INCIDENT,
    "fixed": FIXED,
    "relabelled": review(*stranded(50, cause="staging lost the label")),
    "acknowledged": review(HARDCODED._replace(acknowledged=Acknowledgement("owner", "it never leaves home"))),
    "unchecked": review(skipped=(SKIP,), notices=("Base has no `.placement.yaml`, so head's was used.",)),
}


def saying(text):
    """A review with that text in every field that a pull request can fill."""
    fits = (ClusterFit(text, "1 of 1 nodes", "0 of 1 nodes", True, text), FITS[0]._replace(cluster=text))
    patch = f"--- a/{text}\n+++ b/{text}\n@@ -1 +1 @@\n-{text}\n+{text}\n"
    finding = HARDCODED._replace(
        source=text,
        workload=text,
        message=text,
        subject=text,
        clusters=(text,),
        location=Location(text, 1),
        fix=Fix({text: {"key": text}}, patch, (Hunk(text, 1, 1, text),), (), text, text, (), (text,), {text: text}),
        fits=fits,
    )
    return review(
        finding,
        finding._replace(workload=f"Job/{text}"),
        finding._replace(status=Status.RESOLVED),
        finding._replace(status=Status.EXISTING),
        finding._replace(status=Status.EXISTING, rule="home-only"),
        finding._replace(acknowledged=Acknowledgement(text, text)),
        changes=(Change(text, text, "nodeSelector", {text: text}, text, variants=(text,), fits=fits),),
        skipped=(Skip(text, text),),
        notices=(text,),
        sources=(text,),
    )


def explaining(text, nodes=1):
    constraint = ExplainedConstraint("nodeSelector", text, Location(text, 3), text)
    each_node = (ExplainedNode(text, True, ""), *[ExplainedNode(text, False, text)] * nodes)
    cluster = ExplainedCluster(text, "1 of 2 nodes", text, each_node, ("capacity", "existing volumes"))
    return Explanation(text, text, (text,), (constraint,), (cluster,), (HARDCODED._replace(message=text),))
