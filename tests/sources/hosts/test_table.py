import ast
import re
from pathlib import Path

from continuity.events.hosts import HOSTS, WITH_HOOKS, host_titles
from continuity.mcp.server import list_tools
from continuity.sources.hosts.profile import profile_of
from continuity.sources.parsing.own_output import is_own_tool

ROOT = Path(__file__).parents[3]
FOLDERS = ("analysis", "commands", "events", "projections", "queries", "service", "sources")
OWN = ("events/hosts.py", *(f"sources/hosts/{host.name.replace('-', '_')}/" for host in HOSTS))
EXEMPT = (
    "queries/chats.py",  # it recognises the chats in stored history, by rules that only OpenClaw's need
    "service/cli/demo.py",  # describes its sample history
)
WORDS = {word for host in HOSTS for word in (host.name.partition("-")[0], host.title)}
NAME = re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, WORDS))})(?![a-z])", re.IGNORECASE)


def hosts_named(code):
    """In a literal or an import. Docstrings and help are prose."""
    nodes = list(ast.walk(ast.parse(code)))
    prose = {
        node.value
        for node in nodes
        if isinstance(node, ast.Expr) or (isinstance(node, ast.keyword) and node.arg == "help")
    }
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in prose]
    texts += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    texts += [node.name for node in nodes if isinstance(node, ast.alias)]
    return [text for text in texts if NAME.search(text)]


def test_no_host_is_named_outside_the_table_and_its_folder():
    files = {path.relative_to(ROOT).as_posix(): path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}
    named = {name: found for name, path in files.items() if (found := hosts_named(path.read_bytes()))}

    assert "events/hosts.py" in named
    assert {name: found for name, found in named.items() if not name.startswith(OWN + EXEMPT)} == {}


def test_the_search_for_names_sees_code_and_passes_over_prose():
    code = '''
"""About Codex."""
from continuity.sources.hosts.pi import reader
option("--api", help="As in OpenClaw.")  # or Codex
folder = environ["CLAUDE_CONFIG_DIR"] or f"{home}/.codex"
'''
    assert sorted(hosts_named(code)) == ["/.codex", "CLAUDE_CONFIG_DIR", "continuity.sources.hosts.pi"]


def test_each_row_agrees_with_its_folder():
    for host in HOSTS:
        assert host.name in [location.host for location in profile_of(host.name).locations()]
        assert host.name in [reader.name for reader in profile_of(host.name).readers()]
        ways_in = [profile_of(host.name).settings_files(None), profile_of(host.name).plugin_folder()]
        assert len(list(filter(None, ways_in))) == (host.name in WITH_HOOKS)
        assert host.prompt_event in (None, *host.events)
        assert host.title in host_titles()


def test_a_host_that_is_not_in_the_table_has_no_quirks():
    assert profile_of("from-a-newer-version").find_transcript("s1") is None


def test_each_tool_is_known_as_its_own_however_a_host_joins_the_names():
    names = [tool["name"] for tool in list_tools()]
    assert names
    for prefix in ("mcp__continuity__", "continuity__", "mcp_continuity_", "continuity_"):
        assert [name for name in names if not is_own_tool(prefix + name)] == []
    assert not is_own_tool("continuity_planner_search")
