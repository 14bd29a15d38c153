"""A tool's arguments and output."""

import random

import pytest

from continuity.analysis.secrets import scrub_tool_input
from tests.disk import files_holding
from tests.made_up_secrets import noise, password

COMMANDS = [
    ["mysql", "--password", "§", "shop"],
    ["mysql", "-u", "root", "-p§", "shop"],
    ["curl", "-u", "ann:§", "host"],
    ["sshpass", "-p", "§", "ssh", "-p", "22"],
    ["docker", "run", "-e", "DB_PASSWORD=§", "db"],
    ["tool", "--password=§"],
    {"command": "redis-cli", "args": ["-a", "§"]},
    {"env": [{"name": "DB_PASSWORD", "value": "§"}]},
    {"DB_PASSWORD_PROD": "§"},
]


def filled(value, secret):
    if isinstance(value, dict):
        return {name: filled(item, secret) for name, item in value.items()}
    return [filled(item, secret) for item in value] if isinstance(value, list) else value.replace("§", secret)


@pytest.mark.parametrize("form", COMMANDS, ids=str)
def test_a_password_among_the_arguments_goes_whole(form):
    chance, expected = random.Random(0), filled(form, "[redacted]")
    results = [scrub_tool_input(filled(form, password(chance))) for _ in range(1000)]
    assert len([result for result in results if result != expected]) < 5
    assert scrub_tool_input(filled(form, "it's two words")) == expected
    assert scrub_tool_input(filled(form, "swordfish")) == expected
    assert scrub_tool_input(expected) == expected


@pytest.mark.parametrize(
    "value",
    [
        ["mkdir", "-p", "a/b"],
        ["docker", "run", "-p", "80:80", "mysql"],
        ["mysql", "--password", "--host", "db"],
        [
            "password: must be long",
            "git",
            "commit",
            "-m",
            "token=none is parsed wrongly",
            "password",
            "username2",
            "token",
            "identifier2",
        ],
        {"password": "[forgotten]", "max_tokens": 4096, "on": True, "none": None, "text": "a <private> b" * 2000},
    ],
    ids=range(5),
)
def test_other_arguments_stay_and_are_not_cut(value):
    assert scrub_tool_input(value) == value


def test_a_script_among_the_words_loses_only_its_password():
    words = ["bash", "-lc", f"DB_PASSWORD={noise(12)} make && mysql -p{noise(12)} shop"]
    assert scrub_tool_input(words)[2] == "DB_PASSWORD=[redacted] make && mysql -p[redacted] shop"


def test_a_number_can_be_a_password():
    assert scrub_tool_input({"password": 48151623}) == {"password": "[redacted]"}


def test_no_part_of_a_password_with_symbols_reaches_the_disk(memory, home):
    head, tail = noise(9), noise(11)
    tool = {"name": "exec", "input": {"command": ["mysql", f"-p{head} {tail}"]}, "output": f"x://u:{head}/{tail}@h"}
    memory.record_turn("s", "assistant", f"DB_PASSWORD_PROD={head}('{tail}", tools=[tool])
    memory.flush()
    assert files_holding(home, head) == files_holding(home, tail) == []
    assert files_holding(home, "DB_PASSWORD_PROD")


def test_an_open_private_tag_hides_the_rest_of_a_turn_and_nothing_of_a_tool(memory, home):
    output = "connect to <private> failed\n" + "line\n" * 10_000 + "FATAL: disk full"
    tool = {"name": "Bash", "input": {"command": "grep '<private>' system.log"}, "output": output}
    memory.record_turn("s", "assistant", "Ran it. <private>my diary", tools=[tool])
    memory.flush()
    assert files_holding(home, "FATAL: disk full") and files_holding(home, "system.log")
    assert files_holding(home, "my diary") == []
