import threading

import pytest

from continuity.api.store import Store


@pytest.fixture
def threads_used(monkeypatch):
    """The threads on which the store was read or written."""
    used = set()

    def noting(method):
        def call(*arguments, **named):
            used.add(threading.current_thread())
            return method(*arguments, **named)

        return call

    for name in ("ask", "handle", "state"):
        monkeypatch.setattr(Store, name, noting(getattr(Store, name)))
    return used
