"""Writes a `.sigma` folder, which may hold Sigma's own sessions under the same names."""

import os
from pathlib import Path

from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.events.errors import ContinuityError
from continuity.projections.disk.atomic import remove_file, starts_with, write_atomically
from continuity.projections.files.lattice import file_stem, has_own_layout
from continuity.queries.lattice.sigma_export import sigma_files, sigma_names
from continuity.queries.scope import Scope
from continuity.queries.segments import list_segments

_STATE_START = rb'\{\n  "anchor_id": '
_STATE_END = b'"\n  }\n}\n'


def write_sigma_folder(scope: Scope, folder: Path) -> int:
    """Return how many sessions it got. An earlier export is replaced; any other file in the way stops all."""
    names = sigma_names(scope)
    earlier = {name: _earlier_export(folder, name) for name in names}
    # An earlier export may have written a segment by itself that is now part of a longer lattice.
    segments_alone = [each for each in list_segments(scope) if each.turns]
    parts = {file_stem(name) for each in segments_alone for name in (each.segment_key, each.session_ids[0])}
    outdated = [path for name in parts - names.keys() for path in _earlier_export(folder, name)]
    for name, segments in names.items():
        files = {folder / path: content for path, content in sigma_files(scope.view, segments, name).items()}
        for path, content in files.items():
            write_atomically(path, content)
        for path in earlier[name] - files.keys():  # it may hold what was forgotten since
            remove_file(path)
    for path in outdated:
        remove_file(path)
    return len(names)


def _earlier_export(folder: Path, name: str) -> set[Path]:
    lattice, state, recap = (folder / f"{name}.{kind}" for kind in ("lattice.json", "state.json", "recap.txt"))
    overlays = [folder / "overlays" / overlay.folder / f"{name}.yaml" for overlay in OVERLAYS]
    found = [path for path in (lattice, state, recap, *overlays) if os.path.lexists(path)]
    for path in found:
        is_own = _is_own_state(path) if path == state else has_own_layout(path)
        # A recap looks the same whoever wrote it, so it goes by its lattice.
        if not is_own or path.is_symlink() or (path == recap and lattice not in found):
            raise ContinuityError(
                f"{path} is not from an earlier export, so nothing was written; choose another folder"
            )
    return set(found)


def _is_own_state(path: Path) -> bool:
    if not starts_with(path, _STATE_START):
        return False
    with path.open("rb") as file:
        file.seek(-len(_STATE_END), os.SEEK_END)
        return file.read() == _STATE_END
