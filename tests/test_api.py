"""What programs import from release 0.1 keeps its names, parameters and order of fields."""

import inspect
from importlib import import_module

import pytest

from bot import api

FIELDS = {
    "Location": "path line",
    "Hunk": "path first last text",
    "ClusterFit": "cluster before after stranded why",
    "Acknowledgement": "user reason",
    "Change": "source workload field before after effect variants fits",
}
# These may gain fields at the end, with defaults.
FIRST_FIELDS = {
    "Skip": "source reason unchecked",
    "Fix": "values patch hunks contents advice summary",
    "Finding": "id rule severity status source workload message subject clusters location fix fits cause acknowledged",
    "Review": "base head findings changes skipped notices sources fail_on fail_unchecked",
    "Options": "config_file offline cache_dir inventories repository_urls restrict_hosts progress",
}
PARAMETERS = {
    "bot.api.review": "repo base head options",
    "bot.api.audit": "repo head options base",
    "bot.api.as_json": "review",
}


@pytest.mark.parametrize("name", FIELDS)
def test_a_value_that_callers_unpack_has_the_same_fields(name):
    assert list(getattr(api, name)._fields) == FIELDS[name].split()


@pytest.mark.parametrize("name", FIRST_FIELDS)
def test_a_value_that_may_grow_does_so_at_the_end_with_defaults(name):
    kind, first = getattr(api, name), FIRST_FIELDS[name].split()
    assert list(kind._fields[: len(first)]) == first
    assert set(kind._fields[len(first) :]) <= kind._field_defaults.keys()


@pytest.mark.parametrize("path", PARAMETERS)
def test_a_function_keeps_its_parameters(path):
    module, _, name = path.rpartition(".")
    parameters = list(inspect.signature(getattr(import_module(module), name)).parameters.values())
    first = PARAMETERS[path].split()
    assert [each.name for each in parameters[: len(first)]] == first
    assert all(each.default is not each.empty for each in parameters[len(first) :])


def test_values_keep_their_methods():
    assert {"Outcome", "Severity", "Status", "UserError"} <= set(dir(api))
    assert {"with_status", "failing", "unchecked", "outcome", "is_quiet"} <= set(dir(api.Review))
    assert "counts" in dir(api.Finding)
