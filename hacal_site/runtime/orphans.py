"""A parent that is killed cannot stop its children, and they would keep its port. So each child watches its parent."""

import os
import threading
import time

# `hacal serve` gives its process id to its children in this variable.
PARENT_VARIABLE = "HACAL_PARENT_PID"


def exit_with_parent(parent_id: int) -> None:
    """The exit is abrupt, which is safe: every acknowledged answer is committed, and an interrupted job runs again."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
