"""Runs the real helmfile on a templated one. That is running a program, so it happens only in the sandbox."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bot.git import Tree
from bot.placement.pod.constraints import UNKNOWN
from bot.render.context import Context
from bot.render.manifests.documents import documents
from bot.render.manifests.files import content, text_of
from bot.render.manifests.objects import masked
from bot.sources.helmfile.state import HelmfileState
from bot.support import limits, process, tools, yamlio
from bot.support.cache import digest
from bot.support.dirs import write_files
from bot.support.errors import MachineFault, blame_machine
from bot.support.memo import memoized, once
from bot.support.shapes import as_map, as_maps
from bot.support.text import decode
from bot.support.words import code

_STAGED = (".yaml", ".yml", ".gotmpl", ".tpl", ".json", ".txt", ".env", ".toml", ".conf")
# helmfile pulls an OCI chart even to print its state, so it is not shown that a chart is one.
_OCI, _HIDDEN_OCI = b"oci://", b"oci-address/"
_IS_OCI = re.compile(rb"(\boci: *)true\b")
# helmfile would ask a secret's backend, and wait for it. Without its scheme, a reference is text that is unknown.
_REFERENCE = re.compile(rb"\b(?:secret)?ref\+[\w%]+://")
_VARIABLE = re.compile(r"""\b(?:requiredEnv +"(\w+)"|env +"(\w+)"(?![^}]*\bdefault\b))""")
_SETTINGS = {"HOME": "/tmp", "HELMFILE_UPGRADE_NOTICE_DISABLED": "1", "AWS_EC2_METADATA_DISABLED": "true"}


class NotRun(Exception):
    """helmfile could not be run, or refused. The message says why."""


def build_states(context: Context, file: str, environment: str) -> list[HelmfileState]:
    """The states that helmfile works out, with each release's values as EmbeddedValues. Raises NotRun."""
    if not process.bubblewrap():
        raise NotRun("it is templated, and helmfile is run only in the sandbox, which needs bubblewrap")
    named, embedded = (_StagedCopy.of(context).build(file, environment, *each) for each in ([], ["--embed-values"]))
    for state, twin in zip(named, embedded, strict=False):
        for release, filled in zip(*(as_maps(each.data.get("releases")) for each in (state, twin)), strict=False):
            entries, contents = release.get("values") or [], filled.get("values") or []
            # A glob or a missing file leaves no way to tell which file gave what.
            names = entries if len(entries) == len(contents) else [None] * len(contents)
            assert isinstance(release, dict)
            release["values"] = [
                EmbeddedValues(name if isinstance(name, str) else "", as_map(content))
                for name, content in zip(names, contents, strict=True)
            ]
    return named


@memoized
def staged_files(tree: Tree) -> dict[str, str]:
    """The real path of each file that helmfile is shown."""
    return {path: real for path, real in tree.under("").items() if real and path.endswith(_STAGED)}


class EmbeddedValues(NamedTuple):
    """An entry of a release's `values`, as helmfile rendered it."""

    name: str  # of its file; empty for inline values
    data: Mapping[str, Any]


class _StagedCopy:
    """The text files of one side in a folder, with links followed and nothing executable."""

    def __init__(self, context: Context) -> None:
        self._context, tree = context, context.tree
        self._paths = staged_files(tree)
        self._digest = digest(*(f"{path} {tree.files[real]}" for path, real in self._paths.items()))

    @staticmethod
    @memoized
    def of(context: Context) -> "_StagedCopy":
        return _StagedCopy(context)

    def build(self, file: str, environment: str, *flags: str) -> list[HelmfileState]:
        program, cache = tools.find("helmfile"), self._context.cache
        key = digest(*map(tools.fingerprint, (program, tools.find("helm"))), self._digest, file, environment, *flags)
        if not (output := cache.get(key)):
            output = self._run(program, file, environment, flags).encode()
            cache.put(key, output)
        states, text = [], masked(decode(output.replace(_HIDDEN_OCI, _OCI)))
        for document, source in documents(text.replace("#  Source:", "# Source:")):
            if "filepath:" in document:
                path = source if source in self._paths else source.removesuffix(".gotmpl")
                states.append(HelmfileState(path, as_map(yamlio.load_all(document, path)[0])))
        return states

    def _run(self, program: Path, file: str, environment: str, flags: Sequence[str]) -> str:
        root, variables = self._staged
        helm, name = tools.find("helm"), file
        if not file.endswith(".gotmpl") and self._is_old_style(file):
            name += ".gotmpl"
            shutil.copyfile(root / file, root / name)
        # Absolute paths win over the programs that a helmfile names.
        arguments = [f"--helm-binary={helm}", f"--kustomize-binary={helm}", f"--file={root / name}"]
        arguments += [f"--environment={environment}", "--allow-no-matching-release", "build", *flags]
        try:
            output = process.run_confined(program, arguments, root, variables=variables | _SETTINGS, alone_with=[helm])
        except process.LimitExceeded as error:
            raise NotRun(f"helmfile was stopped: {error}") from None
        if output.code and "signal: killed" in output.stderr:
            raise MachineFault("the Helm that helmfile ran was killed")
        if output.code:
            cause = output.stderr.replace(f"{root}/", "").strip().partition("\n")[0]
            raise NotRun(f"helmfile cannot build it without network, shell or secrets: {code(cause[-300:], 300)}")
        return output.stdout.replace(f"{root}/", "")

    def _is_old_style(self, file: str) -> bool:
        """Whether it is a template as a whole, as helmfile before 1.0 allowed under any name."""
        text = text_of(self._context.tree, file)
        return bool(re.search(r"(?m)^[^#\"'\n]*\{\{", text))

    @once
    def _staged(self) -> tuple[Path, dict[str, str]]:
        """The folder, and an unknown value for each variable of the environment that has no default."""
        tree = self._context.tree
        contents = {path: content(tree, real) for path, real in self._paths.items()}
        if sum(map(len, contents.values())) > limits.CHART_BYTES:
            raise NotRun(f"the repository's text files are over the limit of {limits.CHART_BYTES // limits.MIB} MiB")
        root = Path(tempfile.mkdtemp(prefix="placement-")).resolve()
        weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
        try:
            write_files(root, {path: _without_addresses(data) for path, data in contents.items()})
        except OSError as error:
            blame_machine(error)
            raise NotRun(f"its files could not be staged: {error.strerror}") from None
        texts = (decode(data, errors="replace") for data in contents.values() if b"nv " in data)
        names = {"".join(groups) for text in texts for groups in _VARIABLE.findall(text)}
        return root, {name: UNKNOWN for name in names if not name.startswith(("LD_", "GO", "HELM"))}


def _without_addresses(data: bytes) -> bytes:
    data = _REFERENCE.sub(f"{UNKNOWN}/".encode(), data.replace(_OCI, _HIDDEN_OCI))
    return _IS_OCI.sub(rb"\1false", data) if b"repositories:" in data else data
