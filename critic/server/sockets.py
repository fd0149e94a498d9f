"""Take a port, or say why not."""

import socket
from collections.abc import Callable
from dataclasses import dataclass

from dre.errors import InputError

_BACKLOG = 2048


def bind(host: str, port: int, is_shared: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, reuse_port=is_shared
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@dataclass(frozen=True)
class SocketPerWorker:
    """Becomes a socket of its own in each worker that it is sent to.

    Linux then spreads connections among them. From one shared socket, the first worker to wake
    takes a client's whole pool of connections, and keeps it.
    """

    host: str
    port: int

    def __reduce__(self) -> tuple[Callable[..., socket.socket], tuple[str, int, bool]]:
        return bind, (self.host, self.port, True)
