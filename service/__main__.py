"""The `continuity` command."""


def main() -> None:
    from continuity.cli.main import run

    run()


if __name__ == "__main__":
    main()
