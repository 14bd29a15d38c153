"""Waiting for a condition, so that no test depends on how fast the machine is."""

import time

PATIENCE = 120  # seconds; only a failing test waits this long


def wait_for(condition, what, shown=str):
    """Returns the condition's first true value. `shown` gives the text that explains a failure."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE} s for {what}\n{shown()}")
        time.sleep(0.1)
    return value
