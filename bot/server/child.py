"""The process in which reviews run. It answers the server's pickled calls, and ends with the server."""

import os
import pickle
import resource
import signal
import sys
import threading
import traceback
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from bot.support import limits
from bot.support.errors import MachineFault, UserError


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Renderers inherit this, so even one that outlives a killed review comes to an end.
    resource.setrlimit(resource.RLIMIT_CPU, (2 * limits.REVIEW_SECONDS,) * 2)
    if sys.platform == "linux":  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_DATA, (limits.REVIEW_DATA_BYTES,) * 2)
    import_module("bot.review.run")  # while the parent fetches
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    while True:
        function, arguments = calls.get()
        try:
            answer = pickle.dumps((function(*arguments), None))
        except UserError as error:
            answer = pickle.dumps((None, error))
        except MemoryError:
            limit = f"the limit of {limits.REVIEW_DATA_BYTES // limits.MIB} MiB of memory"
            answer = pickle.dumps((None, UserError(f"it needs more than {limit}")))
        except OSError as error:
            answer = pickle.dumps((None, MachineFault(str(error))))
        except Exception:
            answer = pickle.dumps((None, RuntimeError(traceback.format_exc())))
        answers.write(len(answer).to_bytes(8) + answer)
        answers.flush()


def _listen(calls: SimpleQueue[Any]) -> None:
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
