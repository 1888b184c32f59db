"""The one place where a file's bytes become text."""

from typing import Literal

import webencodings

from bot.support.errors import FileError


def decode(data: bytes, path: str = "", errors: Literal["strict", "replace", "surrogateescape"] = "strict") -> str:
    """The text of a file: UTF-8, or UTF-16 where a byte order mark says so. The mark is left out.

    YAML is read strictly. Helm accepts any byte in a template, so text that is only searched is read with `replace`,
    and text that is written back with `surrogateescape`.
    """
    try:
        return webencodings.decode(data, webencodings.UTF8, errors)[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "not UTF-8 text; save it as UTF-8") from None
