"""A Python whose SQLite cannot do the job says so, before any history is written."""

import sqlite3

import pytest

from continuity import Continuity, ContinuityError

connect = sqlite3.connect


def claim_version(monkeypatch, *version):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    monkeypatch.setattr(sqlite3, "sqlite_version", ".".join(map(str, version)))


def test_an_old_sqlite_is_refused_with_both_versions(home, log_url, monkeypatch):
    claim_version(monkeypatch, 3, 34, 1)
    with pytest.raises(ContinuityError, match=r"SQLite 3\.34\.1, which is too old; .* 3\.35\.0 or later"):
        Continuity(home, log_url=log_url)
    assert not home.exists()
    claim_version(monkeypatch, 3, 35, 0)
    with Continuity(home, log_url=log_url) as memory:
        assert memory.record_turn("s", "user", "hello").position


def test_a_build_without_json_is_refused(home, monkeypatch):
    def without_json(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_authorizer(
            lambda _, __, function, *___: sqlite3.SQLITE_DENY if function == "json" else sqlite3.SQLITE_OK
        )
        return db

    claim_version(monkeypatch, 3, 37, 2)
    monkeypatch.setattr(sqlite3, "connect", without_json)
    with pytest.raises(ContinuityError, match="built without JSON"):
        Continuity(home)


def test_an_sqlite_that_silently_declines_wal_is_refused(home, monkeypatch):
    def without_locks(path, **options):
        return connect(f"{path.as_uri()}?nolock=1", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", without_locks)
    with pytest.raises(ContinuityError, match=r"\(WAL\) does not work in .*delete mode"):
        Continuity(home)
