"""Other processes, as tests see them."""

import subprocess
import sys
import textwrap


def is_running(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout[:1] not in "Z"


def run_python(script, *arguments):
    """Run an indented script in an interpreter of its own, which it may kill."""
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)
