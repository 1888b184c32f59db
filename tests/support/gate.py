"""A Helm that tests can hold in the middle of a review, or have killed."""

from bot.support import tools
from tests.support.loopback import eventually

_SCRIPT = """#!/bin/sh
env > {directory}/env; echo $$ >> {directory}/pids; touch {directory}/reached
while [ -e {directory}/shut ]; do
  [ -s {directory}/signal ] && kill -$(cat {directory}/signal) $$
  sleep 0.05
done
exec {helm} "$@"
"""


class Gate:
    """The real Helm, which waits at the gate while it is shut."""

    def __init__(self, directory):
        self._directory, program = directory, directory / "helm"
        program.write_text(_SCRIPT.format(directory=directory, helm=tools.find("helm")))
        program.chmod(0o755)
        (directory / "shut").touch()
        self.settings = {"PLACEMENT_HELM": str(program), "PLACEMENT_SANDBOX": "off"}

    def wait(self):
        eventually((self._directory / "reached").exists)

    def pids(self):
        """Those of the Helms that have reached the gate."""
        return [int(each) for each in (self._directory / "pids").read_text().split()]

    def kill_with(self, number):
        """Have each Helm at the gate get that signal, from now on. None ends that."""
        (self._directory / "signal").write_text(str(int(number)) if number else "")
        (self._directory / "reached").unlink(missing_ok=True)

    def open(self):
        (self._directory / "shut").unlink(missing_ok=True)
