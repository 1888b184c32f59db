"""Answer a job's file functions from the repository, so that Nomad never runs one.

Nomad's own would read any file of the host. The parser finds each call, and the call is replaced by its result.
"""

import base64
import json
import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from bot.placement.pod.constraints import UNKNOWN
from bot.render.nomad.files import Files
from bot.render.nomad.syntax import Edit, HclDocument, descendants, quoted, replacing
from bot.support import limits
from bot.support.errors import FileError

_READERS = ("file", "filebase64")
_SUFFIX = "Zq9"
# Whatever Nomad's parser could take for a call. HCL has no escapes in names, and only comments may precede the `(`.
_CALLABLE = re.compile(r"(?<![A-Za-z_])(?<![A-Za-z_][.-])file(?:base64|exists|set)?(?=\s*+(?:[(#]|/[*/]))")
_DISARMED = re.compile(rf"(file(?:base64|exists|set)?){_SUFFIX}")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_WANTED = re.compile(rf"{UNKNOWN}-path:(.{{0,500}}?):end-of-path")
_NO_FILE = re.compile(r"""Call to unknown function; There is no function named "no_file_(\d+)"[^\n]*""")
_HEREDOC = "x = <<END_OF_STRING\n", "\nEND_OF_STRING\n"


def disarmed(text: str) -> str:
    """The text in which a call that the parser missed is one of an unknown function. `restored` undoes that."""
    return _CALLABLE.sub(lambda found: found[0] + _SUFFIX, text)


def restored(output: str) -> str:
    return _DISARMED.sub(r"\1", output)


class FileFunctions:
    """The calls of one job. A path that is computed is answered if it is among `paths`, and else asks for itself."""

    def __init__(self, job: str, files: Files) -> None:
        self._job, self._files = job, files
        self._paths: set[str] = set()
        self._missing: list[str] = []
        self._size = 0
        self.guesses = False  # some path is computed, so a result may be a stand-in
        self.unanswered: set[str] = set()  # the calls whose result is a stand-in

    def replaced(self, text: str, hints: Collection[str]) -> str:
        """The job without file functions. `hints` are words that a computed path may turn out to be."""
        self._size = 0
        if not text.lstrip().startswith("{"):
            return self._in_hcl(text, hints)
        try:
            json.loads(text, parse_int=str)
        except json.JSONDecodeError as error:
            raise FileError(self._job, error.lineno, f"not JSON: {error.msg}") from None
        return _JSON_STRING.sub(lambda found: json.dumps(self._in_template(json.loads(found[0]), hints)), text)

    def learn(self, output: str) -> bool:
        """Take note of the paths that Nomad computed. Returns whether a new one is a file, for another run."""
        wanted = set(_WANTED.findall(output))
        found = {each for each in wanted - self._paths if self._files.read(each) is not None}
        self._paths |= found
        if not found:
            self.unanswered |= {f'file("{each}")' for each in wanted if UNKNOWN not in each}
        return bool(found)

    def explained(self, error: str) -> str:
        """Nomad's error, with our own words for a file that is not there."""

        def words(found: re.Match[str]) -> str:
            path = "".join(self._missing[int(found[1][:9]) :][:1])
            return f'"{path}" is no file of the repository, from the job\'s folder or from the root'

        return _NO_FILE.sub(words, error)

    def _in_template(self, text: str, hints: Collection[str]) -> str:
        """In the JSON syntax every string is a template."""
        if "${" not in text and "%{" not in text:
            return disarmed(text)
        return self._in_hcl(text.join(_HEREDOC), hints).removeprefix(_HEREDOC[0]).removesuffix(_HEREDOC[1])

    def _in_hcl(self, text: str, hints: Collection[str]) -> str:
        document, edits = HclDocument(text), list[Edit]()
        for call in descendants(document.root, "function_call"):
            for edit in self._edits(document, call, hints):
                edits.append(edit)
                self._size += len(edit.text)
            if self._size > limits.FILE_BYTES:
                cause = f"the files that it reads are over the limit of {limits.FILE_BYTES // limits.MIB} MiB"
                raise FileError(self._job, document.lines(call)[0], cause)
        return disarmed(document.edited(edits))

    def _edits(self, document: HclDocument, call: Node, hints: Collection[str]) -> Iterator[Edit]:
        name, lists = (
            call.named_children[0],
            (each for each in call.named_children if each.type == "function_arguments"),
        )
        function = document.text(name)
        arguments = [
            document.literal(each) for one in lists for each in one.named_children if each.type == "expression"
        ]
        literals = [each for each in arguments if each is not None]
        if function in ("abspath", "pathexpand"):
            yield replacing(name, "chomp")  # the path stays as it is, so that `file` still finds it
        elif function == "fileset" and len(literals) == len(arguments) == 2:
            yield replacing(call, f"setunion([{', '.join(map(quoted, self._files.matching(*literals)))}])")
        elif function == "fileset":
            self.guesses = True
            self.unanswered.add(document.text(call))
            yield replacing(call, "[]")
        elif function in (*_READERS, "fileexists") and len(arguments) == 1:
            if literals:
                yield replacing(call, self._result(function, literals[0]))
            else:
                yield replacing(name, "[for path_of_call in [chomp")
                yield Edit(call.end_byte, call.end_byte, f"] : {self._lookup(function, document, call, hints)}][0]")

    def _result(self, function: str, path: str) -> str:
        data = self._files.read(path)
        if function == "fileexists":
            return json.dumps(data is not None)
        if data is None:
            self._missing.append(path)
            return f"no_file_{len(self._missing) - 1}()"  # an error that `try` and a condition can catch
        return quoted(data.decode(errors="replace") if function == "file" else base64.b64encode(data).decode())

    def _lookup(self, function: str, document: HclDocument, call: Node, hints: Collection[str]) -> str:
        self.guesses = True
        if function == "fileexists":
            self.unanswered.add(document.text(call))
        known = sorted(each for each in {*self._paths, *hints} if self._files.read(each) is not None)
        table = ", ".join(f"{quoted(each)} = {self._result(function, each)}" for each in known)
        otherwise = "false" if function == "fileexists" else f'"{UNKNOWN}-path:${{path_of_call}}:end-of-path"'
        return f"lookup({{{table}}}, path_of_call, {otherwise})"
