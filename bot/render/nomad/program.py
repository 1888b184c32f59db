"""Run `nomad job run -output`, which evaluates a job and prints it. It asks no server."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.support import process, tools
from bot.support.cache import Cache, digest
from bot.support.dirs import write_files
from bot.support.process import Finished


def evaluate(job: str, variables: Mapping[str, bytes], cache: Cache, is_api_form: bool = False) -> Finished:
    """Nomad's answer to a job's text. `variables` are var files by name, the last one winning. Raises LimitExceeded."""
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
