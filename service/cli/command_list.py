"""The list of commands in `--help`: in groups, the everyday ones first."""

import click

from continuity.cli.screen import at_terminal

# Every command stands here once.
GROUPS = {
    "Every day": ("sessions", "recall", "why", "show", "restore", "remember", "rules", "serve"),
    "Set up": ("demo", "import", "install", "uninstall", "doctor", "completion"),
    "Add and correct": ("save", "supersede", "forget", "entity", "project"),
    "Look inside": ("status", "log", "diff", "segments", "overlay", "sql"),
    "Maintain": ("analyze", "verify", "replay", "backup", "export"),
    "For hosts and runtimes": (
        "record",
        "turns",
        "abandon",
        "events",
        "context",
        "split",
        "resume",
        "compact",
        "hook",
        "mcp",
    ),
}

_UNCUT = 1_000


class CommandList(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command, a person gets the group's own function, and a program the help."""
        self.invoke_without_command = at_terminal()
        self.no_args_is_help = not self.invoke_without_command
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command has its whole first sentence, where click would cut it to one line."""
        column = max(map(len, self.commands))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(column), self.commands[name].get_short_help_str(_UNCUT)) for name in names]
                )
        click.Command.format_options(self, ctx, formatter)
