"""`serve`."""

import click

from continuity.cli.options import given_home, open_access
from continuity.cli.output import note, say

_LOOPBACK = "127.0.0.1"


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=7431, show_default=True, help="0 takes any free port.")
@click.option("--host", metavar="ADDRESS", default=_LOOPBACK, show_default=True, help="The address to listen on.")
@click.option("--allow-host", "names", metavar="NAME", multiple=True, help="Another name that clients reach it by.")
def serve(port: int, host: str, names: tuple[str, ...]) -> None:
    """Serve the history page and the HTTP API. It prints a link that signs in."""
    from continuity.web import server
    from continuity.web.guards import LOOPBACK_NAMES

    if not host.strip():
        raise click.BadParameter(f"name an address, such as {_LOOPBACK}.", param_hint="--host")
    given_home()  # each request names its own owner
    access = open_access(background=True)

    def announce(link: str) -> None:
        if host not in LOOPBACK_NAMES:
            note(f"Warning: other machines may reach {host}, and the token travels unencrypted; put TLS in front.")
        note(f"Serving {access.home} until Ctrl-C. The API is under /v1, and this link signs in to the page:")
        say(link)

    server.serve(access, host, port, names, announce)


COMMANDS = (serve,)
