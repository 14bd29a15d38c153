"""The search index."""

from continuity.projections.projector import TableProjector

SEARCH_TABLES: tuple[TableProjector, ...] = ()
