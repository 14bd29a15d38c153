"""Finds the program that a command really runs, behind wrappers such as `timeout 60`, `npx` or `uv run`."""

from collections.abc import Container, Sequence

from continuity.analysis.text.patterns import lazy_pattern

# Each passes its command's exit status on. After the bar: its options that take a value.
_WRAPPERS = {
    tuple(name.split()): options.split()
    for name, _, options in (
        line.partition("|")
        for line in (
            "env | -u", "time", "sudo | -u", "nice | -n", "nohup", "exec", "stdbuf", "timeout | -k -s", "gtimeout",
            "xvfb-run", "cross-env", "corepack", "npx | -p --package", "bunx", "pnpx", "uvx | --from --with --python",
            "bun x", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bundle exec", "poetry run",
            "pipenv run", "pdm run", "pipx run", "rye run", "pixi run | -e", "conda run | -n", "coverage run",
            "uv run | --with --python -p --extra --group --project --package --env-file", "go tool", "mise exec",
            "mise x", "python -m", "php", "docker compose exec | -e -w -u", "docker compose run | -e -w -u -v",
            "docker exec | -e -w -u",
        )
    )
}  # fmt: skip
_PYTHON = lazy_pattern(r"python[\d.]*|py")
_SUFFIX = lazy_pattern(r"\.(?:exe|cmd|bat)$|(?<=\w)@[\w.^~-]+$")
_SETTING = lazy_pattern(r"\w+=|[\d.]+[smh]?$|[\w-]+@[\d.]+$")


def unwrapped(words: list[str]) -> list[str]:
    """The first word comes back as the program's bare name."""
    while words:
        name = _SUFFIX.sub("", words[0].replace("\\", "/").rpartition("/")[2])
        words = ["python" if _PYTHON.fullmatch(name) else name, *words[1:]]
        wrapper = next((each for each in (tuple(words[:3]), tuple(words[:2]), (words[0],)) if each in _WRAPPERS), None)
        if wrapper is None:
            break
        rest = words[len(wrapper) :]
        while rest and (rest[0].startswith("-") or _SETTING.match(rest[0])):
            rest = rest[2 if rest[0] in _WRAPPERS[wrapper] else 1 :]
        if wrapper[0] == "docker":
            rest = rest[1:]  # the container's name
        if not rest:
            break
        words = rest
    return words


def operands(words: Sequence[str], valued: Container[str] = ()) -> list[str]:
    """The words that are neither options nor the values of those named."""
    before = ["", *words]
    return [word for last, word in zip(before, words, strict=False) if not word.startswith("-") and last not in valued]


def option(words: Sequence[str], *names: str) -> str | None:
    """The value of the first of these options that is given."""
    for word, following in zip(words, [*words[1:], None], strict=False):
        name, is_joined, value = word.partition("=")
        if name in names:
            return value if is_joined else following
    return None
