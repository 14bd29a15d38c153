import pytest

from continuity.settings import Settings
from continuity.settings_file import may_be_on


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "is_on"),
    [
        ("inject_on_prompt = true", True),
        ('# größe\r\n  "Inject-On-Prompt"\t=true  # not false', True),
        ("inject_on_prompt = 'yes'", True),
        ("inject_on_prompt = false  # true", False),
        ("# inject_on_prompt = true\nbackground = true", False),
    ],
)
def test_a_hook_s_quick_look_agrees_with_the_settings(tmp_path, text, is_on, encoding):
    (tmp_path / "config.toml").write_bytes(text.encode(encoding))
    assert may_be_on(str(tmp_path), "inject_on_prompt") is is_on
    assert Settings.load(tmp_path, {}).inject_on_prompt is is_on


@pytest.mark.parametrize(("name", "is_off"), [("none", True), ("None", True), ("nonet", False)])
def test_the_embedder_is_off_under_the_name_none_in_any_case(name, is_off):
    assert Settings(embedder=name).embedder_is_off is is_off
