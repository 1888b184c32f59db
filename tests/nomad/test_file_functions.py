"""A job reads the repository's files and no others, with or without bubblewrap."""

import json

import pytest

from bot.render.nomad import functions
from tests.support.cases import run_cli
from tests.support.jobs import FILE, homelab, job

SECRET = "outside-marker"


@pytest.fixture(autouse=True)
def without_bubblewrap(jail):
    jail(False)


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside.txt").write_text(SECRET)
    return tmp_path / "outside.txt"


def asking(expression, top=""):
    """A job whose finding shows the value of the expression."""
    return job(f'constraint {{; attribute = "${{meta.disk}}"; value = {expression}; }}', top=top)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ('file("a.txt")', "beside"),
        ('file("./conf/b.txt")', "at-the-root"),
        ('file("../conf/b.txt")', "at-the-root"),
        ('"${file /* c */ ("a.txt")}"', "beside"),
        ('file(format("%s.%s", "a", "txt"))', "beside"),
        ('file("${abspath(".")}/a.txt")', "beside"),
        ("jsondecode(file(local.path)).disk", "from-json"),
        ('base64decode(filebase64("a.txt"))', "beside"),
        ('fileexists("none") ? file("none") : "absent"', "absent"),
        ('try(file("none"), "absent")', "absent"),
        ('join("+", [for name in fileset(".", "*.{txt,json}") : name])', "a.txt+c.json+odd.txt"),
        ('join("+", [for name in fileset("conf", "*") : file("conf/${name}")])', "at-the-root"),
        ('file("odd.txt")', 'file("x") %{ a } \\ é'),
        ('"file(a) is text"', "file(a) is text"),
    ],
)
def test_a_file_is_read_from_the_jobs_folder_then_from_the_root(expression, value, tmp_path):
    files = {
        "jobs/a.txt": "beside",
        "a.txt": "hidden",
        "conf/b.txt": "at-the-root",
        "jobs/c.json": '{"disk": "from-json"}',
    }
    repo = homelab(tmp_path, files | {"jobs/odd.txt": 'file("x") %{ a } \\ é'})
    (change,) = repo.propose({FILE: asking(expression, 'locals { path = "c.json" }')}).changes
    assert change.after == [f"meta.disk = {value}"]


def test_a_change_to_a_file_that_it_reads_reviews_the_job(tmp_path):
    repo = homelab(tmp_path, {FILE: asking('file("disk.txt")'), "jobs/disk.txt": "ssd"})
    assert [each.rule for each in repo.propose({"jobs/disk.txt": "nvme"}).findings] == ["unschedulable"]


@pytest.mark.parametrize(
    "expression",
    [
        'file("PATH")',
        'file /* c */ ("PATH")',
        'file("../../outside.txt")',
        'file("link")',
        'file("folder/outside.txt")',
        'file(join("", ["PATH"]))',
        'base64decode(filebase64("PATH"))',
        f'fileexists("PATH") ? "{SECRET}" : "no"',
        'replace(join("", fileset("FOLDER", "outside.*")), ".txt", "-marker")',
        '<<EOT;${file("PATH")};EOT',
    ],
)
def test_nothing_outside_the_repository_is_read(expression, outside, tmp_path, monkeypatch):
    text = asking(expression.replace("PATH", str(outside)).replace("FOLDER", str(tmp_path)))
    repo = homelab(tmp_path)
    review = repo.propose({FILE: text, "jobs/link": {"link": outside}, "jobs/folder": {"link": tmp_path}})
    monkeypatch.chdir(repo.path)
    assert review.findings or review.skipped
    assert SECRET not in repr(review) + repr(run_cli("fit", FILE, "--nodes=nodes.json"))


def test_an_escaped_call_in_json_is_answered_like_any_other(outside, tmp_path):
    def text(path):
        group = {"g": {"task": {"t": {"driver": "docker"}}}}
        raw = {"job": {"b": {"datacenters": [f'${{file("{path}")}}'], "group": group}}}
        return json.dumps(raw).replace("file", "\\u0066ile")

    repo = homelab(tmp_path, {"jobs/dc": "office"})
    assert "office" in repo.propose({"jobs/b.json": text("dc")}).findings[0].message
    assert SECRET not in repr(repo.propose({"jobs/b.json": text(outside)}))


@pytest.mark.parametrize("gap", ["", " ", "/* c */", "# c;", "// c;", ";"])
def test_a_call_that_the_parser_misses_fails(gap, outside, tmp_path, monkeypatch):
    monkeypatch.setattr(functions, "descendants", lambda *_: ())
    (finding,) = homelab(tmp_path).propose({FILE: asking(f'(file{gap}("{outside}"))')}).findings
    assert finding.rule == "render-failed"
    assert 'no function named "file"' in finding.message


def test_a_job_that_only_names_a_changed_file_is_left_alone(tmp_path):
    text = job('meta {; a = file("a.txt"); b = "b.txt"; }; datacenters = __DC__')
    review = homelab(tmp_path, {FILE: text, "jobs/a.txt": "a"}).propose({"jobs/b.txt": "b"})
    assert (review.sources, review.skipped) == ((), ())
