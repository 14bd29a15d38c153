"""The list of every projector that a store runs."""

from continuity.projections.files.handoffs import HandoffFiles
from continuity.projections.files.lattice import LatticeFiles, OverlayFiles
from continuity.projections.files.restore_index import RestoreIndexFile
from continuity.projections.projector import FileProjector, TableProjector
from continuity.projections.tables.analyses import AnalysesProjector
from continuity.projections.tables.annotations import AnnotationsProjector
from continuity.projections.tables.clock import ClockProjector
from continuity.projections.tables.edits import EditsProjector
from continuity.projections.tables.handoffs import HandoffsProjector
from continuity.projections.tables.identity import IdentityProjector
from continuity.projections.tables.rules import RulesProjector
from continuity.projections.tables.search import SearchProjector
from continuity.projections.tables.turns import TurnsProjector


def table_projectors() -> list[TableProjector]:
    return [
        IdentityProjector(),
        TurnsProjector(),
        AnnotationsProjector(),
        HandoffsProjector(),
        ClockProjector(),
        RulesProjector(),
        SearchProjector(),
        AnalysesProjector(),
        EditsProjector(),
    ]


def file_projectors(*, embeddings: bool) -> list[FileProjector]:
    return [
        HandoffFiles(),
        RestoreIndexFile(),
        LatticeFiles(embeddings=embeddings),
        OverlayFiles(embeddings=embeddings),
    ]
