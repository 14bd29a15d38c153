"""Every projector."""

from continuity.projections.clock import ClockProjector
from continuity.projections.handoff_files import HandoffFiles
from continuity.projections.handoffs import HandoffsProjector
from continuity.projections.identity import IdentityProjector
from continuity.projections.lattices import LATTICE_TABLES, lattice_files
from continuity.projections.notes import NotesProjector
from continuity.projections.projector import FileProjector, TableProjector
from continuity.projections.restore_index import RestoreIndexFile
from continuity.projections.search import SEARCH_TABLES
from continuity.projections.turns import TurnsProjector


def table_projectors() -> list[TableProjector]:
    return [
        IdentityProjector(),
        TurnsProjector(),
        NotesProjector(),
        HandoffsProjector(),
        ClockProjector(),
        *SEARCH_TABLES,
        *LATTICE_TABLES,
    ]


def file_projectors(*, embeddings: bool) -> list[FileProjector]:
    return [HandoffFiles(), RestoreIndexFile(), *lattice_files(embeddings=embeddings)]
