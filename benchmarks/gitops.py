"""Cluster repositories to measure on. `python -m benchmarks.gitops` prints each ratio."""

import contextlib
import io
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from aiohttp import web

from benchmarks.charts import generated_chart, medians
from bot.support import tools
from tests.support.gitops import HOME, POOL, config_map, deployment, flux, flux_source, kustomization, pinned, release
from tests.support.loopback import serving
from tests.support.repos import START, Repo

APPS = [f"app-{number}" for number in range(100)]
ROUNDS = 7


def measure() -> float:
    """A push's `check` with warm caches, over `kustomize build` of each folder on both sides."""
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repo(Path(scratch) / "repo", START | HOME | _cluster())
        repo.git("checkout", "-q", "-b", "change")
        repo.commit({"apps/app-50/app/release.yaml": release("app-50", values={"nodeSelector": {POOL: "gpu"}})})
        folders = ["apps", *(f"apps/{name}/app" for name in APPS)]
        builds = [[tools.find("kustomize"), "build", repo.path / folder] for folder in folders]
        check = [sys.executable, "-m", "bot", "check", "--repo", repo.path, "--base", "main", "--head", "change"]
        # An installed package has its bytecode.
        warm = {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode",
            "PLACEMENT_DATA_DIR": f"{scratch}/data",
        }
        _seconds(check, 1, warm)
        checks, everything = [], 0.0
        # In turns, so that both see the same load. The two revisions cost the same to build.
        for turn in range(ROUNDS):
            selector = {POOL: f"gpu-{turn}"}
            repo.commit({"apps/app-50/app/release.yaml": release("app-50", values={"nodeSelector": selector})})
            checks.append(_seconds(check, 1, warm))
            everything += sum(_seconds(each, 0, {}) for each in (builds * 2)[turn::ROUNDS])
        return statistics.median(checks) / everything


def _cluster() -> dict[str, str]:
    files = {
        "flux/root.yaml": flux("root", "./apps"),
        "apps/kustomization.yaml": kustomization(*(f"{name}/ks.yaml" for name in APPS)),
    }
    for name in APPS:
        files |= {
            f"apps/{name}/ks.yaml": flux(name, f"./apps/{name}/app", targetNamespace=name),
            f"apps/{name}/app/kustomization.yaml": kustomization("release.yaml", "exporter.yaml", "settings.yaml"),
            f"apps/{name}/app/release.yaml": release(name, values={"nodeSelector": {POOL: "worker"}}),
            f"apps/{name}/app/exporter.yaml": deployment(f"{name}-exporter"),
            f"apps/{name}/app/settings.yaml": config_map(f"{name}-settings", level="info"),
        }
    return files


def _seconds(command: list, expected: int, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
    if done.returncode != expected or (expected and "unschedulable" not in done.stdout):
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stdout}{done.stderr}")
    return time.perf_counter() - start


def helmfile_releases(count):
    """The files of a repository whose one helmfile has that many releases, each with a values file."""
    entries = "".join(f"  - {{name: r{at}, chart: ./charts/app, values: [values/r{at}.yaml]}}\n" for at in range(count))
    values = {f"values/r{at}.yaml": f"image: web:{at}\nnodeSelector: {{{POOL}: worker}}\n" for at in range(count)}
    named = START["charts/app/templates/web.yaml"].replace("name: web\nspec", "name: {{ .Release.Name }}\nspec")
    return START | HOME | values | {"helmfile.yaml": f"releases:\n{entries}", "charts/app/templates/web.yaml": named}


def stranded_releases(count):
    """The same with inline values that strand every release, so that each finding's line is sought in one file."""
    entry = "  - name: r%d\n    chart: far/app\n    values:\n      - nodeSelector: {disk: tape}\n"
    return START | HOME | {"helmfile.yaml": "releases:\n" + "".join(entry % at for at in range(count))}


def manifest_folders(count):
    """The files of a repository with that many folders of bare manifests."""
    apps = {f"apps/a{at}/app.yaml": pinned("worker", f"a{at}") + config_map(f"a{at}", a="b") for at in range(count)}
    return {"clusters/homelab.yaml": START["clusters/homelab.yaml"]} | HOME | apps


def growth(folder, files_of, few, clock=time.perf_counter):
    """A cold `audit` of ten times as many, over that of `few`. `files_of` is one of the functions above."""
    repos = [Repo(folder / str(count), files_of(count)) for count in (few, few * 10)]
    runs = (lambda repo=repo: _run(repo, ["audit", "--offline"], clock, cold=True) for repo in repos)
    first, second = medians(*runs, rounds=3)
    return second / first


def warm_against_cold(folder, clock=time.perf_counter):
    """Warm over cold on the homelab: for `audit`, and for `check` of a bump of the shared chart."""
    with chart_repository(folder) as url:
        repo = Repo(folder / "homelab", homelab(url, "1.0.0"))
        repo.git("checkout", "-q", "-b", "change")
        repo.commit(homelab(url, "1.1.0"))
        ratios = []
        for command in (["audit"], ["check", "--base=main", "--head=change"]):
            runs = (lambda cold=cold, command=command: _run(repo, command, clock, cold) for cold in (True, False))
            cold, warm = medians(*runs, rounds=3)
            ratios.append(warm / cold)
        return ratios


def homelab(url, version):
    """The files of 140 Flux sources: two roots, and 69 apps that are each a Kustomization and a HelmRelease.

    Thirty install that version of the shared chart. Each of the others has a chart of its own.
    """
    names = [f"app{at}" for at in range(69)]
    files = {
        "clusters/homelab.yaml": START["clusters/homelab.yaml"],
        "flux/roots.yaml": flux("apps", "./apps") + flux("sources", "./sources"),
        "sources/charts.yaml": flux_source("HelmRepository", "charts", "flux-system", url=url),
        "apps/kustomization.yaml": kustomization(*(f"{name}/ks.yaml" for name in names)),
    }
    source = {"kind": "HelmRepository", "name": "charts", "namespace": "flux-system"}
    for at, name in enumerate(names):
        placement = {"nodeSelector": {POOL: "worker"}} if at % 3 == 0 else {}
        chart, values = {"chart": name, "version": "1.0.0"}, placement
        if at % 7 < 3:
            container = {"image": f"{name}:1", "env": {"TZ": "UTC"}}
            chart = {"chart": "shared", "version": version}
            values = {"controllers": {name: {"pod": placement, "containers": {"app": container}}}}
            values |= {f"part{each}": {"main": {"field0": name}} for each in range(4)}
        files |= {
            f"apps/{name}/ks.yaml": flux(name, f"./apps/{name}/app", targetNamespace=name),
            f"apps/{name}/app/kustomization.yaml": kustomization("release.yaml"),
            f"apps/{name}/app/release.yaml": release(
                name, chart={"spec": chart | {"sourceRef": source}}, values=values
            ),
        }
    return HOME | files


def shared_chart(version):
    """A chart of one template, whose large library copies all values and makes every object from them."""
    fields, parts = range(12), [f"part{at}" for at in range(16)]
    helpers = {"lookup": _LOOKUP, "labels": _LABELS, "controllers": _CONTROLLERS}
    for part in parts:
        helpers[part] = _PART.replace("FIELDS", "".join(_CALL.replace("FIELD", f"field{at}") for at in fields))
        helpers |= {f"{part}.field{at}": _FIELD.replace("FIELD", f"field{at}") for at in fields}
    helpers["all"] = _ALL + "".join(f'{{{{ include "lib.{each}" . }}}}\n' for each in ("controllers", *parts))
    entry = {"properties": {f"field{at}": {"type": "string", "description": "A setting. " * 20} for at in fields}}
    schema = {"type": "object", "properties": {part: {"additionalProperties": entry} for part in parts}}
    comments = "".join(f"  # field{at} is a setting, which is told here at length.\n" * 4 for at in fields)
    metadata = {"apiVersion": "v2", "version": version}
    return {
        "Chart.yaml": json.dumps(metadata | {"name": "shared", "dependencies": [{"name": "lib", "version": version}]}),
        "values.schema.json": json.dumps(schema, indent=2),
        "templates/all.yaml": '{{ include "lib.all" . }}',
        "charts/lib/Chart.yaml": json.dumps(metadata | {"name": "lib", "type": "library"}),
        "charts/lib/values.yaml": "defaultPodOptions: {nodeSelector: {}, affinity: {}, tolerations: []}\n"
        + "".join(f"{part}: {{}}\n{comments}" for part in ("controllers", *parts)),
        **{
            f"charts/lib/templates/_{name}.tpl": f'{{{{/* Since {version}. */}}}}{{{{- define "lib.{name}" -}}}}\n'
            + text.replace("PART", name.partition(".")[0])
            + "{{- end -}}\n"
            for name, text in helpers.items()
        },
    }


@contextlib.contextmanager
def chart_repository(folder, shared=shared_chart):
    """Serve the homelab's charts on loopback. Yields the address."""
    own = generated_chart(folder, workloads=3, templates=20)
    charts = {("shared", version): shared(version) for version in ("1.0.0", "1.1.0")}
    for name in (f"app{at}" for at in range(69)):
        charts[name, "1.0.0"] = {path: text.replace('"app.', f'"{name}.') for path, text in own.items()}
        charts[name, "1.0.0"]["Chart.yaml"] = json.dumps({"apiVersion": "v2", "name": name, "version": "1.0.0"})
    served, entries = {}, {}
    for (name, version), files in charts.items():
        served[f"/{name}-{version}.tgz"] = _archive(files)
        entries.setdefault(name, []).append({"version": version, "urls": [f"{name}-{version}.tgz"]})
    served["/index.yaml"] = json.dumps({"entries": entries}).encode()

    async def handler(request):
        return web.Response(body=served[request.path])

    with serving(handler) as url:
        yield url


def cpu_seconds():
    """A clock for a busy machine: the CPU time of the programs that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"chart/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def _run(repo, command, clock, cold):
    data = repo.path.with_name("data")
    if cold:
        shutil.rmtree(data, ignore_errors=True)
    command, start = [sys.executable, "-m", "bot", *command, "--repo", repo.path, "--format=json"], clock()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PLACEMENT_DATA_DIR": str(data)})
    report = json.loads(done.stdout or "{}")
    if not report or (report["skipped"] and not report["findings"]):
        raise RuntimeError(f"{command} did not judge it all: {done.stdout[-2000:]}{done.stderr}")
    return clock() - start


_ALL = """\
{{- $_ := set . "Values" (mergeOverwrite (deepCopy .Values.lib) (deepCopy (omit .Values "lib"))) -}}
"""
_LOOKUP = """\
{{- $found := get .root.Values.defaultPodOptions .option -}}
{{- if hasKey (.controller.pod | default dict) .option -}}{{- $found = get .controller.pod .option -}}{{- end -}}
{{- with $found -}}{{ toYaml . }}{{- end -}}
"""
_LABELS = """\
app.kubernetes.io/instance: {{ .Release.Name }}
{{- range $key, $value := (.Values.global | default dict).labels }}
{{ $key }}: {{ tpl $value $ | quote }}
{{- end }}
"""
_CONTROLLERS = """\
{{- $root := . -}}
{{- range $name, $controller := .Values.controllers }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  selector:
    matchLabels: {{ include "lib.labels" $root | nindent 6 }}
  template:
    metadata:
      labels: {{ include "lib.labels" $root | nindent 8 }}
    spec:
      containers:
      {{- range $name, $container := $controller.containers }}
        - {name: {{ $name }}, image: {{ $container.image | quote }}}
      {{- end }}
OPTIONS{{- end }}
""".replace(
    "OPTIONS",
    "".join(
        f'      {{{{- with include "lib.lookup" (dict "root" $root "controller" $controller "option" "{field}") }}}}\n'
        f"      {field}: {{{{ . | nindent 8 }}}}\n      {{{{- end }}}}\n"
        for field in ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName")
    ),
)
_PART = """\
{{- $root := . -}}
{{- range $name, $object := .Values.PART }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $root.Release.Name }}-PART-{{ $name }}
  labels: {{ include "lib.labels" $root | nindent 4 }}
data:
FIELDS{{- end }}
"""
_CALL = """\
  {{- with include "lib.PART.FIELD" (dict "root" $root "object" $object) }}
  FIELD: {{ . | quote }}
  {{- end }}
"""
_FIELD = """\
{{- $root := .root -}}
{{- $value := .object.FIELD -}}
{{- if and (empty $value) (hasKey .object "inherit") -}}
  {{- $value = dig .object.inherit "FIELD" "" $root.Values.PART -}}
{{- end -}}
{{- if kindIs "map" $value -}}
  {{- fail (printf "FIELD of %s must be text" $root.Release.Name) -}}
{{- else if eq (toString $value) "labels" -}}
  {{- include "lib.labels" $root -}}
{{- else if $value -}}
  {{- $value -}}
{{- end -}}
"""

if __name__ == "__main__":
    print(f"one release among {len(APPS)} Kustomizations: {measure():.3f} of building them all")
    with tempfile.TemporaryDirectory() as scratch:
        for files_of, few in ((helmfile_releases, 30), (stranded_releases, 30), (manifest_folders, 100)):
            times = growth(Path(scratch, files_of.__name__), files_of, few)
            print(f"{files_of.__name__}, {few * 10} against {few}: {times:.1f} times")
        print("the homelab, warm against cold: audit {:.2f}, bump {:.2f}".format(*warm_against_cold(Path(scratch))))
