import pytest

from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import Reach, reach


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        *[(key, Reach.SITE) for key in ("disk", "example.com/pool", "notkubernetes.io/pool", "kubernetes.io/hostname")],
        *[(key, Reach.SITE) for key in ("node-role.kubernetes.io/worker", "cloud.google.com/gke-nodepool")],
        *[(key, Reach.SITE) for key in ("node.kubernetes.io/instance-type", "failure-domain.beta.kubernetes.io/zone")],
        *[(key, Reach.ADD_ON) for key in ("nvidia.com/gpu.present", "karpenter.sh/capacity-type")],
        *[(key, Reach.ANYWHERE) for key in ("kubernetes.io/arch", "node-role.kubernetes.io/control-plane")],
    ],
)
def test_where_a_selector_can_be_expected_to_hold(key, expected):
    assert reach(Requirement(key, "In", ("x",))) is expected


def test_a_well_known_key_is_site_specific_only_with_a_named_value():
    assert reach(Requirement("topology.kubernetes.io/zone", "Exists")) is Reach.ANYWHERE
    assert reach(Requirement("example.com/rack", "Exists")) is Reach.SITE
