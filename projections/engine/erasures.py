"""Finds what erasures have touched, and removes the projected files that may hold it."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from continuity.events.envelope import Envelope, Event, Record, decode, facts_of
from continuity.events.log import Log, Selection
from continuity.events.types import ContentErased, HandoffSaved, TurnAnalyzed, TurnCorrected, TurnExtended, TurnRecorded
from continuity.projections.disk.own_files import OwnFiles
from continuity.projections.engine.batches import next_batch
from continuity.projections.engine.checkpoints import checkpoints
from continuity.projections.projector import Erased, FileProjector
from continuity.projections.view import View

_MOST_EVENTS = 20_000  # they are held in memory, and readers wait while they are projected again
_OF_TURNS = tuple(each.type for each in (TurnRecorded, TurnExtended, TurnCorrected, TurnAnalyzed))


def erased_between(log: Log, after: int, through: int, projected: int) -> Erased | None:
    """What the erasures at those positions took from the first `projected` events. None if it is too much."""
    erasures = log.scan(Selection(types=[ContentErased.type], after=after, through=through))
    ids = {each for envelope, _ in erasures for each in facts_of(envelope)["bodies"]}
    if len(ids) > _MOST_EVENTS:
        return None
    envelopes = [each for each in map(log.find, ids) if each and each.position <= projected]
    sessions = {each.session for each in envelopes if each.session and each.type in _OF_TURNS}
    turns = Selection(types=_OF_TURNS, sessions=sessions, through=projected)
    records = log.read(turns, _MOST_EVENTS) if sessions else []
    if len(records) == _MOST_EVENTS:
        return None
    records += [*log.records_at([each.position for each in envelopes]), *_versions(log, envelopes, projected)]
    events = [decode(record) for _, record in sorted({each.envelope.position: each for each in records}.items())]
    return Erased(envelopes, events, partial(_batches, log, projected))


def withdraw_files(view: View, erased: Erased, projectors: Sequence[FileProjector], own_files: OwnFiles) -> None:
    """Outdated files go too, so that each one that stays is what the tables give, from events that were not erased."""
    db, points = view.db, checkpoints(view.db)
    for projector in projectors:
        point = points.get(projector.name)
        holding = [(projector.name, unit) for unit in projector.holding(view, erased.envelopes)]
        db.executemany("DELETE FROM file_parts WHERE projector = ? AND unit = ?", holding)
        if point and point.version == projector.output_version:
            outdated = [(projector.name, unit) for unit in projector.changed(view, point.position)]
            db.executemany("INSERT OR IGNORE INTO stale_units VALUES (?, ?)", holding + outdated)
        else:  # the next flush writes them all
            db.execute("DELETE FROM files WHERE projector = ?", (projector.name,))
    db.execute("DELETE FROM file_parts WHERE (projector, unit) NOT IN (SELECT projector, unit FROM files)")
    db.execute("DELETE FROM files WHERE (projector, unit) IN (SELECT projector, unit FROM stale_units)")
    own_files.keep_only({path for (path,) in db.execute("SELECT path FROM files")})


def _versions(log: Log, erased: Collection[Envelope], through: int) -> list[Record]:
    """Of the handoffs among those."""
    wanted = {facts_of(each)["handoff_id"] for each in erased if each.type == HandoffSaved.type}
    saved = log.scan(Selection(types=[HandoffSaved.type], through=through)) if wanted else ()
    return [record for record in saved if facts_of(record.envelope)["handoff_id"] in wanted]


def _batches(log: Log, projected: int, positions: range) -> Iterator[list[Event]]:
    after = max(positions.start - 1, 0)
    while batch := next_batch(log, after, min(positions.stop - 1, projected)):
        yield batch
        after = batch[-1].envelope.position
