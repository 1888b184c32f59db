"""Keep a comment within a forge's size limit."""

from collections.abc import Callable, Mapping


def fitted(write: Callable[[Mapping[str, int]], str], sizes: Mapping[str, int], limit: int | None) -> str:
    """The fullest text within `limit` bytes.

    `sizes` has the number of entries in each part, the least important part first. `write` is told how many of each to
    keep. A part loses entries only when all parts before it are gone.
    """
    if limit is None:
        return write(sizes)
    # No entry is shorter than this, which spares rendering thousands that cannot fit.
    kept = {part: min(size, limit // 16 + 1) for part, size in sizes.items()}
    text = write(kept)
    if _size(text) <= limit:
        return text
    for part, size in kept.items():
        kept[part] = 0
        if not size or _size(text := write(kept)) > limit:
            continue
        fits, too_many = 0, size
        while too_many - fits > 1:
            kept[part] = (fits + too_many) // 2
            if _size(longer := write(kept)) <= limit:
                text, fits = longer, kept[part]
            else:
                too_many = kept[part]
        return text
    # Whole lines only: half a code span would set its text free.
    return text.encode()[:limit].rpartition(b"\n")[0].decode()


def _size(text: str) -> int:
    return len(text.encode())
