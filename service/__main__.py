"""The `continuity` command."""

import sys

from continuity.analysis.telemetry import disable_pydantic_plugins


def main() -> None:
    disable_pydantic_plugins()
    # A hook runs on every prompt and must never exit with a usage error, so it does not go through click.
    if _is_hook(sys.argv[1:]):
        from continuity.hosts.hooks.main import run_hook

        run_hook(sys.argv[1:])

    from continuity.cli.main import run

    run()


def _is_hook(arguments: list[str]) -> bool:
    if "hook" not in arguments or "--help" in arguments or "-h" in arguments:
        return False
    before = ["", *arguments[: arguments.index("hook")]]
    # A word that is neither an option nor an option's value is another command, and `hook` is its argument.
    return all(word.startswith("-") or _takes_value(before[index]) for index, word in enumerate(before[1:]))


def _takes_value(word: str) -> bool:
    return word.startswith("-") and "=" not in word


if __name__ == "__main__":
    main()
