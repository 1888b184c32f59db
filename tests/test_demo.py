import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.loopback import request


def test_the_demo_tells_the_incident_and_keeps_running_until_it_is_stopped():
    command = [sys.executable, "-m", "demo", "--keep"]
    with subprocess.Popen(command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, text=True) as demo:
        try:
            output = ""
            while "Ctrl-C" not in output and (line := demo.stdout.readline()):
                output += line
            first, _, edited, _, kept = re.findall(r"See (http\S+)", output)
            assert first == edited
            assert b"stay Pending" in request("GET", kept)[1]
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert re.findall(r"Status: (\w+)", output) == ["failure", "success", "success"]
    assert "Hardcoding resolved, placement unchanged" in output
    assert "Committed" in output.partition("comments /placement fix")[2]
    with pytest.raises(OSError):
        request("GET", kept)
