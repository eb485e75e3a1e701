"""The companion's server: loopback always, the home network on request."""

from pathlib import Path

from companion.live.table import Table
from companion.web.app import create_app
from companion.web.listener import Listener
from companion.web.phones import Phones

_PORTS = range(8642, 8700)


class Server:
    def __init__(self, table: Table, home: Path, port: int | None) -> None:
        self.table, self.phones = table, Phones(home / "phones")
        app = create_app(table, self.phones)
        self._listener = Listener(app, "127.0.0.1", _PORTS if port is None else [port])
        self.address = f"http://127.0.0.1:{self._listener.port}/"
        following = min(self._listener.port + 1, 65500)
        self.phones.serve(app, range(following, following + 30))

    def close(self) -> None:
        self.phones.close()
        self._listener.close()
        self.table.feed.use(None)
