"""Rebuilds the projections from the log, or compares them with a rebuild."""

from continuity.api.store import Store
from continuity.events.errors import ContinuityError
from continuity.events.types import Model
from continuity.projections.engine.table_runner import Progress


class Replay(Model):
    position: int
    projectors: list[str]
    differences: list[str]  # what a check found


def replay(store: Store, projector: str | None, check: bool, progress: Progress | None) -> Replay:
    known = [*(each.name for each in store.views.projectors), *store.files.projectors]
    if projector is not None and projector not in known:
        raise ContinuityError(f"there is no projector {projector!r}; choose from {', '.join(known)}")
    names = known if projector is None else [projector]
    found = []
    if check:
        from continuity.projections.engine.check import differences

        everything = differences(store.log, store.views, store.files, progress)
        found = [f"{name}: {output} {problem}" for name, output, problem in everything if name in names]
    else:
        store.views.discard(None if projector is None else names)
        store.views.read(lambda view: None, progress)
        store.files.flush(progress)
    return Replay(position=store.ask(lambda scope: scope.view.position), projectors=names, differences=found)
