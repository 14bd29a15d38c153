"""A file as people and Windows save it gives the clean file's result."""

import pytest

from continuity import Continuity

HANDOFF = "# HANDOFF S4 — café\n## Written: 2026-03-14\n## Work\nThe café’s menu is queued.\n## Next steps\n- Retry\n"
TURNS = """\
{"session_id": "s", "role": "user", "content": "The café’s menu is late.", "timestamp": "2026-03-14T10:00:00Z"}
{"session_id": "s", "role": "assistant", "content": "It is queued.", "timestamp": "2026-03-14T10:05:00Z"}
"""
SETTINGS = 'idle_minutes = 30\nexcluded_projects = ["café"]\nlog_level = "error"\n'


def shouted(text):
    for word in ("Work", "Written", "Next steps", '"user"', "idle_minutes", '"error"'):
        text = text.replace(word, word.upper())
    return text


SAVINGS = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ANSI": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "capitals": lambda text: shouted(text).encode(),
    "other dates": lambda text: text.replace("14T10", "14 10").replace("n: 2026-03-14", "n: 14 March 2026").encode(),
}


def result_of(folder, save):
    folder.mkdir()
    for name, text in (("config.toml", SETTINGS), ("note.md", HANDOFF), ("turns.jsonl", TURNS)):
        (folder / name).write_bytes(save(text))
    with Continuity(folder) as memory:
        report = memory.import_paths([folder / "note.md", folder / "turns.jsonl"], "shop")
        assert (report.new, report.warnings, report.errors) == (3, (), ())
        tables = (
            "time, role, content FROM turns",
            "number, written_at, entity FROM handoffs",
            "name, text FROM sections",
        )
        return memory._store.settings, memory._store.ask(lambda scope: [scope.view.rows(f"SELECT {t}") for t in tables])


@pytest.mark.parametrize("saving", SAVINGS)
def test_handoffs_turns_and_settings_read_as_the_clean_files_do(tmp_path, saving):
    assert result_of(tmp_path / "saved", SAVINGS[saving]) == result_of(tmp_path / "clean", str.encode)
