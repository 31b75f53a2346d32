"""The studio's port and token. They outlast a run, so that a tab that is open carries on after a restart."""

import hashlib
import os
import secrets
import socket
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from filelock import FileLock
from platformdirs import user_state_path

from synthdet.web.folders import Folders

HOST = "127.0.0.1"


class Address(NamedTuple):
    listener: socket.socket
    token: str

    @property
    def port(self) -> int:
        return int(self.listener.getsockname()[1])

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/{self.token}/"


class Invitation:
    """A link that leads to the studio once. Other users can read a browser's command line, so no token goes on it."""

    def __init__(self, app: WSGIApplication, address: Address) -> None:
        path = f"/{secrets.token_urlsafe(16)}"
        self.link = f"http://{HOST}:{address.port}{path}"
        self._app, self._unused = app, {path: address.url}

    def __call__(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        url = self._unused.pop(request["PATH_INFO"], None)
        if not url:
            return self._app(request, respond)
        respond("303 See Other", [("Location", url), ("Content-Length", "0")])
        return []


@contextmanager
def claimed_address(folders: Folders) -> Iterator[Address]:
    """The one that these folders had last, if it is free. A second studio in them gets one that is not kept."""
    with ExitStack() as held:
        address = None
        with suppress(OSError):  # the lock's Timeout is one, and so is a home folder that cannot be written
            file = _file_for(folders)
            held.enter_context(FileLock(file.with_suffix(".lock")).acquire(blocking=False))
            address = _earlier(file) or _new()
            _keep(address, file)
        address = address or _new()
        with address.listener:
            yield address


def _file_for(folders: Folders) -> Path:
    """Other sprites make another studio, or a tab would save into a folder that it was not opened on."""
    private = user_state_path("synthdet", appauthor=False) / "studio"
    private.mkdir(0o700, parents=True, exist_ok=True)
    return private / hashlib.sha256(os.fsencode(f"{folders.working}\0{folders.sprites}")).hexdigest()[:20]


def _earlier(file: Path) -> Address | None:
    """The token goes with its port: whoever holds that now may have been sent it."""
    try:
        port, token = file.read_text(encoding="ascii").split()
        return Address(socket.create_server((HOST, int(port))), token)
    except (OSError, ValueError, OverflowError):
        return None


def _new() -> Address:
    return Address(socket.create_server((HOST, 0)), secrets.token_urlsafe(16))


def _keep(address: Address, file: Path) -> None:
    file.touch(0o600)
    file.write_text(f"{address.port} {address.token}\n", encoding="ascii")
