"""docs/questions.md shows what the demo prints. `python -m tests.test_questions` writes those outputs anew."""

import re
import shlex
import tempfile
from pathlib import Path

from tests.pseudo_terminal import screen_of

PAGE = Path(__file__).parents[1] / "docs" / "questions.md"
EXAMPLE = re.compile(r"^```console\n\$ continuity (.*)\n(?s:.*?)^```$", re.MULTILINE)
# An empty variable leaves a setting at its default, so the demo has its model.
AS_A_NEW_USER = {"CONTINUITY_EMBEDDER": "", "CONTINUITY_TIMEZONE": "UTC", "NO_COLOR": "1", "TQDM_DISABLE": "1"}


def page_as_printed(folder):
    def shown(*arguments):
        return screen_of(folder / "home", *arguments, cwd=folder, **AS_A_NEW_USER)

    shown("demo")
    page, examples = EXAMPLE.subn(
        lambda example: f"```console\n$ continuity {example[1]}\n{shown(*shlex.split(example[1]))}```",
        PAGE.read_text(encoding="utf-8"),
    )
    assert 0 < examples == page.count("$ continuity")
    return page


def test_each_output_on_the_page_is_what_the_demo_prints(tmp_path):
    assert PAGE.read_text(encoding="utf-8") == page_as_printed(tmp_path)


def test_the_readme_s_restore_is_from_the_demo(tmp_path):
    [shown] = re.findall(r"(?s)```text\n(CONTEXT.*?)```", (PAGE.parents[1] / "README.md").read_text(encoding="utf-8"))
    printed = "".join(screen_of(tmp_path / "home", "demo", cwd=tmp_path, CONTINUITY_TIMEZONE="UTC").split())
    assert [line for line in shown.splitlines() if "".join(line.split()) not in printed] == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(page_as_printed(Path(scratch)), encoding="utf-8", newline="\n")
