"""A PostgreSQL URL, read so that no message has to quote it or its password."""

import re
from urllib.parse import quote

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from continuity.events.errors import ContinuityError

# Only one @, and none in the path: else a part of the password would be taken for the host or the database.
_SHAPE = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?[^@]*")
_PORTS = re.compile(r"[\d,]*")


class PostgresUrl:
    def __init__(self, url: str) -> None:
        self.parameters = _parse(url.strip())
        host, port, database = (self.parameters.get(name) for name in ("host", "port", "dbname"))
        self.place = self.without_password(f"{host or 'localhost'}{f':{port}' if port else ''}/{database or ''}")

    def without_password(self, text: str) -> str:
        for password in filter(None, map(self.parameters.get, ("password", "sslpassword"))):
            text = text.replace(password, "***").replace(quote(password, safe=""), "***")
        return text


def _parse(url: str) -> dict[str, str]:
    try:
        parameters = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (ProgrammingError, UnicodeError):  # these quote the URL
        parameters = None
    if parameters is None or not _SHAPE.fullmatch(url) or not _PORTS.fullmatch(parameters.get("port", "")):
        raise ContinuityError(
            "log_url is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
            "within a part, write @ as %40, / as %2F, % as %25 and a space as %20"
        )
    return parameters
