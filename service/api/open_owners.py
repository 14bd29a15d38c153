"""Keeps one store for each owner in use, and the files of only a few of them open."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from continuity.events.owners import Owner

if TYPE_CHECKING:
    from continuity.api.store import Store

FOLDER = "owners"

_OPEN_AT_A_TIME = 24  # each takes six file descriptors, and macOS allows a process 256


class OpenOwners:
    def __init__(self, make: "Callable[[Owner], Store]") -> None:
        self._make = make
        self._lock = threading.Lock()
        self._held: WeakValueDictionary[Owner, Store] = WeakValueDictionary()
        self._recent: OrderedDict[Owner, Store] = OrderedDict()

    def store_of(self, owner: Owner) -> "Store":
        """It touches no file, so an event loop may call it."""
        with self._lock:
            return self._held.get(owner) or self._held.setdefault(owner, self._make(owner))

    def note_use(self, owner: Owner) -> None:
        store = self.store_of(owner)
        with self._lock:
            self._recent[owner] = store
            self._recent.move_to_end(owner)
            idle = self._recent.popitem(last=False)[1] if len(self._recent) > _OPEN_AT_A_TIME else None
        if idle and idle.views.close_if_idle():
            idle.log.close()

    def close(self) -> None:
        with self._lock:
            stores = list(self._held.values())
            self._recent.clear()
        for store in stores:
            store.close()
