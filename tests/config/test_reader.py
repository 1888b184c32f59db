import json
import re
from importlib import resources
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.config import parse_config, reader
from bot.model.review import Severity
from bot.rules import all_rules
from bot.support.errors import ConfigError

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads(resources.files("bot.config").joinpath("placement.schema.json").read_text())
RELEASED = (ROOT / "tests/released/0.1/placement.yaml").read_text()
RELEASED_0_2 = (ROOT / "tests/released/0.2/placement.yaml").read_text()


def test_the_config_of_release_0_1_opens_whole():
    config = parse_config(RELEASED.encode())
    (chart,) = config.charts
    assert (chart.path, chart.portable, chart.base_values) == ("charts/*", False, ("ci/required-values.yaml",))
    assert [each[:3] for each in chart.values] == [
        (("ci/executor-values.yaml",), {}, None),
        (("values-staging.yaml",), {"replicas": 2}, "staging"),
    ]
    assert not any(each.partial for each in config.clusters)
    assert [each[:-2] for each in config.clusters] == [
        (
            "homelab",
            True,
            ("clusters/homelab.yaml",),
            (),
            None,
            None,
            (),
            {"node-role.kubernetes.io/control-plane": ""},
        ),
        ("staging", False, (), ("infra/a.json", "infra/b.json"), None, None, ("deploy/staging",), {}),
        ("cloud", False, (), (), "eks", None, (), {}),
        ("work", False, (), (), None, "office", (), {}),
    ]
    assert config.portable_labels == ("example.com/*",)
    assert config.rules == {"deprecated-label": None, "home-only": Severity.ERROR}
    assert config.ignore == (
        ("needs the stick", "home-only", "charts/*", "DaemonSet/zigbee", None),
        ("known", None, None, None, "012345"),
    )
    assert (config.fail_on, config.on_unchecked, config.push, config.forks) == (
        Severity.WARNING,
        "fail",
        ("main",),
        "ask",
    )


def test_the_config_of_release_0_2_opens_whole():
    config = parse_config(RELEASED_0_2.encode())
    ((variant,),) = (chart.values for chart in config.charts)
    assert (variant.each, variant.files) == ("values/**/*.yaml", ("common.yaml",))
    assert [(each.name, each.nodes, each.pools, each.paths) for each in config.clusters] == [
        ("homelab", ("clusters/homelab.yaml",), (), ()),
        ("office", ("clusters/nomad.json",), ("agents/*.hcl",), ("jobs",)),
    ]
    assert [each[:4] for each in config.nomad] == [
        ("jobs", ("vars/common.hcl",), {"disk": "ssd", "count": 2}, None),
        ("jobs/*.nomad.hcl", ("vars/office.hcl",), {}, "office"),
    ]
    assert (config.drafts, config.rules["no-room"], config.rules["selects-nothing"]) == ("status", Severity.ERROR, None)
    assert len(config.rules) == 6 and set(config.rules) <= set(all_rules())


@pytest.mark.parametrize(
    "text",
    [RELEASED, RELEASED_0_2, *re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)],
)
def test_examples_satisfy_the_reader_and_the_schema(text):
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    assert parse_config(text.encode()).path == ".placement.yaml"


def test_the_schema_names_the_readers_keys_and_all_rules():
    definitions = SCHEMA["definitions"]
    assert tuple(SCHEMA["properties"]) == reader.KEYS
    for name in ("chart", "variant", "cluster", "ignore"):
        assert tuple(definitions[name]["properties"]) == getattr(reader, f"{name.upper()}_KEYS")
    assert definitions["rule"]["enum"] == list(all_rules())


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("\nportable_lables: []", ':2: unknown key "portable_lables"; did you mean "portable_labels"?'),
        ("clusters:\n  a:\n    node: x", ':3: unknown key "node"; did you mean "nodes"?'),
        ("fail_on: warn", ':1: "fail_on" cannot be "warn"; did you mean "warning"?'),
        ("push: [a]\npush: [b]", ':2: "push" is given twice'),
        ("charts:\n  - portable: true", ':2: "path" is missing or empty'),
        ("charts: {path: a}", ':1: "charts" must be a list'),
        ("clusters:\n  a: {nodes: ../x}", ':2: "../x" is outside the repository'),
        ("clusters:\n  a: {home: true}\n  b: {home: true}", ":3: only one cluster can be home"),
        ("ignore:\n  - reason: all", ":2: this entry would ignore everything"),
        ("clusters: {staging: {}}\ncharts: [{path: a, values: [{cluster: stagign}]}]", 'did you mean "staging"?'),
        ("push: [a]\n---\npush: [b]", ":3: a second YAML document"),
        ("push:\n\t- a", ":2: not valid YAML"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(text, error):
    with pytest.raises(ConfigError, match=re.escape(error)):
        parse_config(text.encode())


def test_an_unknown_rule_gets_the_nearest(repo):
    with pytest.raises(ConfigError, match=':2: unknown rule "home_only"; did you mean "home-only"'):
        repo.audit({".placement.yaml": "rules:\n  home_only: off\n"})


def test_a_chart_path_that_names_nothing_is_an_error(repo):
    with pytest.raises(ConfigError, match=':2: no chart is at "chart/app"'):
        repo.audit({".placement.yaml": "charts:\n  - path: chart/app\n"})


WORDS = st.sampled_from(
    [*reader.KEYS, *reader.CHART_KEYS, *reader.VARIANT_KEYS, *reader.CLUSTER_KEYS, *reader.IGNORE_KEYS]
)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(
    st.binary(max_size=40)
    | st.dictionaries(st.sampled_from(reader.KEYS), DATA).map(lambda data: yaml.dump(data).encode())
)
def test_any_input_is_read_or_refused_with_a_line_that_exists(data):
    try:
        assert parse_config(data).forks in ("review", "ask")
    except ConfigError as error:
        assert error.line is None or 1 <= error.line <= len(data) + 1
        assert str(error).startswith(".placement.yaml")


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "---\n"])
)
def test_the_way_it_was_saved_does_not_matter(encoding, newline, ending):
    assert parse_config((RELEASED + ending).replace("\n", newline).encode(encoding)) == parse_config(RELEASED.encode())


def test_the_config_of_release_0_3_opens_whole():
    config = parse_config((ROOT / "tests/released/0.3/placement.yaml").read_bytes())
    assert config.watch
    assert [(each.preset, each.partial) for each in config.clusters] == [
        (None, True),
        ("eks-auto", False),
        ("gke-autopilot", False),
    ]
    assert len(config.rules) == 6
    assert config.rules.keys() <= all_rules().keys()
