"""The projectors of analyses, lattices and overlays."""

from continuity.projections.analyses import AnalysesProjector
from continuity.projections.lattice_files import LatticeFiles, OverlayFiles
from continuity.projections.projector import FileProjector, TableProjector

LATTICE_TABLES: tuple[TableProjector, ...] = (AnalysesProjector(),)


def lattice_files(*, embeddings: bool) -> list[FileProjector]:
    return [LatticeFiles(embeddings=embeddings), OverlayFiles(embeddings=embeddings)]
