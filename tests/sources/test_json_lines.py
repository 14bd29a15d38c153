import io
import json

import pytest

from continuity.sources.parsing import json_lines
from continuity.sources.parsing.json_lines import lines_of, parse_line, records_from_end


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("read_size", [1, 3, 7, 32])
def test_lines_come_whole_wherever_a_read_ends_and_a_long_one_keeps_its_length(monkeypatch, encoding, read_size):
    monkeypatch.setattr(json_lines, "_BUFFER", read_size)
    monkeypatch.setattr(json_lines, "MAX_LINE", 100)
    lines = ['{"a": "⚓ 🚢"}\n', "\n", "x" * 150 + "\n", '{"b": 2}']

    first, blank, long, last = lines_of(io.BufferedReader(io.BytesIO("".join(lines).encode(encoding))))

    assert [first.decode(), blank.decode(), len(long), last.decode()] == [lines[0], lines[1], 151, lines[3]]
    with pytest.raises(ValueError, match="over the limit"):
        parse_line(long)


def test_records_from_the_end_come_once_each_and_no_further_back_than_asked(tmp_path):
    path = tmp_path / "log.jsonl"
    lines = [json.dumps({"n": number, "text": "x" * number * 200}) for number in range(100)]
    path.write_text("\nbroken\n".join(lines) + '\n{"n": "unfini')

    assert [record["n"] for record in records_from_end(path)] == list(reversed(range(100)))
    assert [record["n"] for record in records_from_end(path, 50_000)] == [99, 98]
    path.write_text("")
    assert list(records_from_end(path)) == []
