"""Turn one job file into its task groups."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bot.config import NAME
from bot.model.rendering import RenderFailure, Rendering
from bot.model.review import Location, Skip
from bot.nomad.extraction import groups_of
from bot.nomad.groups import TaskGroup
from bot.nomad.placeholders import Masked, has_placeholder_label, is_unknown, masked
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.workloads import Raw
from bot.render.nomad.files import Files
from bot.render.nomad.functions import FileFunctions, disarmed, restored
from bot.render.nomad.lines import JobLines
from bot.render.nomad.standins import StandIns
from bot.render.nomad.syntax import HclDocument
from bot.render.nomad.variables import VarFile, stated
from bot.support import limits, process, tools
from bot.support.cache import Cache, digest
from bot.support.dirs import write_files
from bot.support.errors import FileError
from bot.support.process import Finished, LimitExceeded
from bot.support.shapes import as_map
from bot.support.text import decode
from bot.support.words import code, listed

_RUNS = 6  # each learns of more unknown values and computed paths
_DIAGNOSTIC = re.compile(r"(?m)^(stdin|variables-\d+\.\w+):(\d+),[\d,-]+: (.*)")
_WRONG_VALUE = re.compile(r"Unsuitable|Incorrect \w+ value type|Invalid (dynamic|type|value)")
_FOLLOWS_ANOTHER = "value must be known"
_UNSET = re.compile(r'Unset variable "([\w-]+)"')
_API_FORM = re.compile(r'\s*\{[\s\S]*"TaskGroups"\s*:')
_WORD = re.compile(r'"([\w./-]{1,200}\.\w{1,10})"')


class Job(NamedTuple):
    """A job file that was read."""

    rendering: Rendering[TaskGroup]
    lines: JobLines | None = None
    files: tuple[str, ...] = ()  # those that its file functions read

    def line_of(self, workload: TaskGroup, field: str, text: str, near: str = "") -> Location | None:
        return self.lines.find(workload.label, field, text, near) if self.lines else None


def read_job(path: str, data: bytes, var_files: Sequence[VarFile], files: Files, cache: Cache) -> Job:
    """The job with those variables. A fault of the file is the rendering's failure."""
    try:
        if len(data) > limits.JOB_BYTES:
            raise FileError(path, None, f"larger than the limit of {limits.JOB_BYTES // limits.MIB} MiB")
        reader = _JobReader(path, decode(data, path).replace("\r\n", "\n"), var_files, files)
        return Job(reader.rendering(cache), reader.lines, tuple(files.used))
    except FileError as error:
        return failed(path, error)
    except LimitExceeded as error:
        return failed(path, FileError(path, None, str(error)))
    except RecursionError:
        return failed(path, FileError(path, None, "it is nested too deeply"))


def failed(path: str, error: FileError) -> Job:
    location = Location(error.path, error.line) if error.line else Location(path, 1)
    return Job(Rendering(failure=RenderFailure(str(error), location, is_syntax=True)))


class _JobReader:
    def __init__(self, path: str, text: str, var_files: Sequence[VarFile], files: Files) -> None:
        self._path, self._written, self._var_files = path, text, list(var_files)
        self._is_json = text.lstrip().startswith("{")
        self._masked, document = Masked(text), HclDocument(text)
        if (document.root.has_error or has_placeholder_label(text)) and not self._is_json:
            self._masked = masked(text)
            document = HclDocument(self._masked.text)
        self._stand_ins = StandIns(document, self._masked, {name for each in var_files for name in each.definitions})
        self._functions = FileFunctions(path, files)
        self._guessed: list[str] = []  # the unset variables that only Nomad found, as in the JSON syntax
        self.lines = JobLines(path, document, var_files)

    def rendering(self, cache: Cache) -> Rendering[TaskGroup]:
        output = self._evaluated(cache)
        if output.code:
            return Rendering(failure=self._failure(output.stderr))
        job: Raw = as_map(json.loads(output.stdout), "Job")
        if self._stand_ins.omits_text and not job.get("NodePool"):
            job = {**job, "NodePool": UNKNOWN}  # the text that is left out may name a pool
        groups = groups_of(job)
        gaps = tuple(Skip(self._path, reason) for reason in self._gaps(groups))
        return Rendering(groups, failure=self._refusal(groups), skipped=gaps, partial=self._stand_ins.drops_placement)

    def _evaluated(self, cache: Cache) -> Finished:
        if _API_FORM.match(self._written):
            return evaluate(self._written, {}, cache, is_api_form=True)
        hints = {
            word for text in (self._written, *(each.text for each in self._var_files)) for word in _WORD.findall(text)
        }
        for _ in range(_RUNS):
            text = self._functions.replaced(self._written if self._is_json else self._stand_ins.text(), hints)
            variables = {name: disarmed(each.text).encode() for name, each in self._named_var_files().items()}
            raw = evaluate(text, variables, cache)
            output = Finished(raw.code, restored(raw.stdout), restored(raw.stderr))
            if not (self._learn_from(output.stderr) if output.code else self._functions.learn(output.stdout)):
                break
        return output

    def _named_var_files(self) -> dict[str, VarFile]:
        numbered = enumerate(self._var_files)
        return {f"variables-{at}.{'json' if each.is_json else 'hcl'}": each for at, each in numbered}

    def _learn_from(self, errors: str) -> bool:
        """Whether some of Nomad's errors come from what is unknown, so that another run can do without them."""
        if unset := [name for name in _UNSET.findall(errors) if name not in self._guessed]:
            self._guessed += unset
            self._var_files.append(stated(self._path, dict.fromkeys(unset, UNKNOWN), {}))
            return True
        found = _DIAGNOSTIC.findall(errors)
        return self._stand_ins.reject(
            {int(at) for name, at, text in found if name == "stdin" and _WRONG_VALUE.match(text)}
        )

    def _failure(self, errors: str) -> RenderFailure:
        # Nomad prints them in an order that differs from run to run.
        found = sorted(_DIAGNOSTIC.finditer(errors), key=lambda each: (each[1], int(each[2]), each[3]))
        first = min(found, key=lambda each: _FOLLOWS_ANOTHER in each[3], default=None)
        if first is None:
            lines = [each.strip() for each in errors.splitlines() if each.strip()]
            cause = " ".join((lines[1:] or lines)[:3]).removeprefix("<nil>: ")
            return RenderFailure(f"{self._path}: {cause}", Location(self._path, 1), is_syntax=True)
        file, line = self._named_var_files().get(first[1]), int(first[2])
        location = Location(file.path if file else self._path, line)
        if file and file.is_json:  # it was written anew, on one line
            location = next((each.location for each in file.definitions.values()), location)
        cause = re.sub(r"stdin:(\d+),[\d,-]*\d", r"line \1", self._functions.explained(first[3]))
        written = "".join(self._written.split("\n")[line - 1 : line])
        is_masked = written != "".join(self._masked.text.split("\n")[line - 1 : line])
        # What the other tool or the unknown value would have given may well be valid.
        in_doubt = not file and (is_masked or self._masked.depth(line) or (is_unknown(written) and "${" not in written))
        if in_doubt:
            cause += " It is a template for another tool."
        is_certain = not (in_doubt or self._guessed or (self._functions.guesses and "function" in cause))
        return RenderFailure(f"{location}: {cause}", location, certain=is_certain, is_syntax=True)

    def _refusal(self, groups: Sequence[TaskGroup]) -> RenderFailure | None:
        for group in groups:
            for reason, field, text in group.objections:
                location = self.lines.find(group.label, field, text)
                return RenderFailure(f"{location}: the server would refuse the job: {reason}", location, is_syntax=True)
        return None

    def _gaps(self, groups: Sequence[TaskGroup]) -> Iterator[str]:
        unset = listed(map(code, [*self._stand_ins.unset, *self._guessed]))
        origin = f"a placeholder, or a variable that `nomad` in `{NAME}` does not set ({unset})"
        origin = origin if unset else "a placeholder of another tool"
        if self._stand_ins.omits_text or self._stand_ins.drops_placement:
            yield f"a part of the job that may hold placement was left out, since it depends on {origin}"
            return
        for group in groups:
            if fields := listed(map(code, group.unknown)):
                yield f"the {fields} of {code(group)} cannot be checked, since it depends on {origin}"
        if self._functions.unanswered:
            yield f"the result of {listed(map(code, sorted(self._functions.unanswered)))} cannot be known here"


def evaluate(job: str, variables: Mapping[str, bytes], cache: Cache, is_api_form: bool = False) -> Finished:
    """Run `nomad job run -output`, which asks no server. Of the var files, the last one wins. Raises LimitExceeded."""
    program = tools.find("nomad")
    # One var file often serves many jobs, each of which declares only some of its names.
    flags = ["-json"] if is_api_form else ["-hcl2-strict=false", *(f"-var-file={name}" for name in variables)]
    key = digest("nomad", tools.fingerprint(program), job, *flags, *variables.values())
    if kept := cache.get(key):
        return Finished(*json.loads(kept))
    with tempfile.TemporaryDirectory(prefix="placement-") as name:
        folder = Path(name).resolve()
        write_files(folder, variables)
        # On standard input, since Nomad takes a path for a URL.
        arguments = ["job", "run", "-output", *flags, "-"]
        output = process.run_confined(program, arguments, folder, job.encode(errors="replace"), finds_itself=True)
    if output.code in (0, 1):  # any other exit is a crash, which may not happen again
        cache.put(key, json.dumps([output.code, output.stdout, output.stderr]).encode())
    return output
