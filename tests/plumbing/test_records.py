import os
import pickle
from urllib.parse import urlsplit

import pytest

from bot.placement.cluster.state import RuntimeClass
from bot.support import records
from tests.support.placing import workload


def test_records_come_back_equal():
    value = {("a", "b"): [workload("{nodeSelector: {disk: ssd}, tolerations: [{operator: Exists}]}"), RuntimeClass()]}
    assert records.loads(records.dumps(value)) == value


@pytest.mark.parametrize("foreign", [os.getcwd, workload, urlsplit("a")])
def test_anything_else_reads_as_nothing(foreign):
    assert records.loads(pickle.dumps([foreign])) is None


def test_the_version_follows_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "__file__", str(tmp_path / "support/records.py"))
    before = records.version.__wrapped__()
    (tmp_path / "workloads.py").write_text("")
    assert records.version.__wrapped__() != before
