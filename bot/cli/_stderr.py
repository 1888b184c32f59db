"""The one way in which a command writes to standard error."""

import re
import sys

from bot.report.text import printable

# A CI runner obeys `::error::` at the start of a line, and `##[error]` anywhere in a line.
_RUNNER_COMMAND = re.compile(r"(?<=:)(?=:[\w-]+( .*)?::)|(?<=##)(?=\[)")


def say(message: str) -> None:
    """Print one line that neither a terminal nor a CI runner acts on, whatever text of a repository it quotes."""
    print(_RUNNER_COMMAND.sub(" ", printable(message)), file=sys.stderr)
