import os
import stat

import pytest

from continuity.events.atomic_file import atomic_file, unfinished_name


def test_the_old_file_stands_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_bytes(b"old")
    with atomic_file(path, durable=False) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
        assert {unfinished_name(each.name) for each in tmp_path.iterdir()} == {None, "kept.txt"}
    assert (path.read_bytes(), path.stat().st_mode & 0o077, list(tmp_path.iterdir())) == (b"new", 0, [path])


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "new.txt", durable=True) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("durable", "expected"), [(True, [("file", False), ("folder", True)]), (False, [])])
def test_a_durable_file_is_synced_before_it_is_named_and_its_folder_after(tmp_path, monkeypatch, durable, expected):
    synced = []

    def note_sync(descriptor):
        synced.append(("folder" if stat.S_ISDIR(os.fstat(descriptor).st_mode) else "file", os.path.lexists("new.txt")))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", note_sync)
    with atomic_file("new.txt", durable=durable) as file:
        file.write(b"whole")
    assert synced == expected
