"""Repositories to measure on, and the commands that are timed against each other."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.server import review_seconds
from bot.support import tools
from bot.support.process import ENVIRONMENT
from tests.support.repos import Repo

BOT = Path(sys.executable).with_name("placement-bot")
SELECTOR = "nodeSelector:\n  example.com/pool: worker\n"
ROUNDS = 15

WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "app.fullname" . }}-NAME
  labels:
    {{- include "app.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.NAME.replicas }}
  selector:
    matchLabels:
      component: NAME
      {{- include "app.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        component: NAME
        {{- include "app.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "app.serviceAccountName" . }}
      containers:
        - name: NAME
          image: "{{ .Values.image.repository }}:{{ .Chart.AppVersion }}"
          livenessProbe:
            {{- toYaml .Values.livenessProbe | nindent 12 }}
""" + "".join(
    f"      {{{{- with .Values.NAME.{field} }}}}\n      {field}:\n        {{{{- toYaml . | nindent 8 }}}}\n"
    "      {{- end }}\n"
    for field in ("nodeSelector", "affinity", "tolerations")
)
OTHER = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "app.fullname" . }}-NAME
  labels:
    {{- include "app.labels" . | nindent 4 }}
data:
  service.yaml: |
    {{- toYaml .Values.service | nindent 4 }}
  image.yaml: |
    {{- toYaml .Values.image | nindent 4 }}
  ingress.yaml: |
    {{- toYaml .Values.ingress | nindent 4 }}
  autoscaling.yaml: |
    {{- toYaml .Values.autoscaling | nindent 4 }}
  probes.yaml: |
    {{- toYaml (dict "live" .Values.livenessProbe "ready" .Values.readinessProbe) | nindent 4 }}
"""


class Cost(NamedTuple):
    seconds: float
    peak_kb: int


def created_chart(folder):
    """The files of `helm create app`."""
    subprocess.run([tools.find("helm"), "create", folder / "app"], check=True, capture_output=True)
    root = folder / "app"
    files = {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}
    shutil.rmtree(root)
    return files


def generated_chart(folder, workloads, templates):
    """`helm create`, grown to that many templates, of which that many are workloads with values of their own."""
    files = created_chart(folder)
    for number in range(workloads - 1):
        files[f"templates/part{number}.yaml"] = WORKLOAD.replace("NAME", f"part{number}")
        files["values.yaml"] += (
            f"part{number}:\n  replicas: 1\n  nodeSelector: {{}}\n  affinity: {{}}\n  tolerations: []\n"
        )
    for number in range(templates - sum(name.startswith("templates/") for name in files)):
        files[f"templates/config{number}.yaml"] = OTHER.replace("NAME", f"config{number}")
    return files


def hardcoded_chart(folder, workloads):
    """The generated chart, in which each workload's template holds a private label as a constant."""
    constant = "      nodeSelector:\n        example.com/pool: worker\n"
    block = re.compile(r"      \{\{- with \.Values\.\w+\.nodeSelector \}\}.*?\{\{- end \}\}\n", re.DOTALL)
    files = generated_chart(folder, workloads + 1, 0)
    return {name: block.sub(constant, text) if "/part" in name else text for name, text in files.items()}


class PullRequest:
    """The chart charts/app gains a selector, or else gets the files in `change`. `copies` more stand beside it."""

    def __init__(self, folder, files, copies=0, change=None):
        self.folder = folder
        tree = {f"charts/app/{name}": text for name, text in files.items()}
        for number in range(copies):
            tree |= {f"charts/c{number}/{name}": _own_copy(name, text, number) for name, text in files.items()}
        self.repo = Repo(folder / "repo", {".placement.yaml": "", **tree})
        self.repo.git("gc", "-q")
        shutil.copytree(self.repo.path / "charts/app", folder / "base")
        self.repo.git("checkout", "-q", "-b", "change")
        values = files["values.yaml"]
        indent = values.partition("nodeSelector: {}\n")[0].rpartition("\n")[2]
        self.values = values.replace("nodeSelector: {}\n", SELECTOR.replace("\n ", f"\n{indent} "), 1)
        self.repo.commit(
            {f"charts/app/{name}": text for name, text in (change or {"values.yaml": self.values}).items()}
        )
        self.pushes = 0

    def by_hand(self):
        """The unit B: bare `helm template` of each variant at base and at head, one after another, in our LANG."""
        charts = (self.folder / "base", self.repo.path / "charts/app")
        return sum(
            cost([tools.find("helm"), "template", chart, *flags], LANG=ENVIRONMENT["LANG"]).seconds
            for chart in charts
            for flags in ([], *(["-f", file] for file in chart.glob("ci/*-values.yaml")))
        )

    def check(self, *more, cold=True, **env):
        if cold:
            shutil.rmtree(self.folder / "data", ignore_errors=True)
        flags = ["--repo", self.repo.path, "--base=main", "--head=change", "--offline", *more]
        return cost([BOT, "check", *flags], PLACEMENT_DATA_DIR=str(self.folder / "data"), **env)

    def on_server(self):
        return review_seconds(self.repo.path)

    def push_and_check(self):
        self.pushes += 1
        self.repo.commit({"charts/app/values.yaml": f"{self.values}revision: {self.pushes}\n"})
        return self.check(cold=False)


def _own_copy(name, text, number):
    """Each chart has blobs of its own, as in a real repository."""
    return text.replace("name: app", f"name: c{number}") if name == "Chart.yaml" else f"{text}\n# {number}\n"


def cost(command, **env):
    """Wall time, and the peak memory of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | env)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss)


def medians(*measurements, rounds=ROUNDS):
    """The median of each, taken in turns so that a busy moment hits them alike. A first round warms the disk cache."""
    taken = [[measure() for measure in measurements] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*taken, strict=True)]
