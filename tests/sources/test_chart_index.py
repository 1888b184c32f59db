import pytest

from bot.git import Repository
from bot.sources.charts.index import ChartIndex
from tests.support.repos import Repo


def index_of(tmp_path, charts):
    files = {f"{folder}/Chart.yaml".lstrip("/"): text for folder, text in charts.items()}
    return ChartIndex(Repository(Repo(tmp_path / "repo", files).path).tree("main"))


@pytest.mark.parametrize(
    ("parent", "folder", "is_subchart"),
    [
        ("", "charts/db", True),
        ("charts/app", "charts/app/charts/db", True),
        ("app", "app/charts/charts/db", True),
        ("app", "app/charts/more/db", True),
        ("app", "app/charts", False),
        ("app", "app/my-charts/db", False),
        ("app", "charts/db", False),
    ],
)
def test_a_subchart_lies_in_the_charts_folder_of_a_chart(tmp_path, parent, folder, is_subchart):
    index = index_of(tmp_path, {parent: "name: app\n", folder: "name: db\n"})
    assert (index.is_subchart(parent), index.is_subchart(folder)) == (False, is_subchart)


@pytest.mark.parametrize("text", ["\ufefftype: library\r\nname: lib\r\n", "name: 'lib'\ntype: \"library\"\n"])
def test_name_and_type_are_read_on_any_line(tmp_path, text):
    index = index_of(tmp_path, {"a": text, "b": "maintainers:\n  - name: lib\n    type: library\nname: b\n"})
    assert [(index.identity(each), index.is_library(each)) for each in "ab"] == [("lib", True), ("b", False)]
