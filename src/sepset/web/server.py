"""A socket, and the HTTP server on it."""

import errno
import ipaddress
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from sepset.errors import SepsetError


class CannotListen(SepsetError, OSError):
    """The address is not this machine's, or the port is taken."""


def listening(host: str, port: int) -> socket.socket:
    """With port 0, the system picks a free one."""
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"port {port} is in use; choose another with --port, or --port 0 for any"
        else:
            reason = str(error.strerror).partition(" (while")[0]
            message = f"cannot listen on {host}, port {port}: {reason}"
        raise CannotListen(message) from None
    # A response's head and body are sent apart, and the body would wait 40 ms for the reply.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_private(listener: socket.socket) -> bool:
    """Whether only this machine can connect."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class Server(uvicorn.Server):
    """`run([listener])` serves until Ctrl-C, or until `should_exit` is set."""

    def __init__(self, app: ASGIApp, on_ready: Callable[[], object] = lambda: None) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # A page's address may hold its case.
            server_header=False,
            proxy_headers=False,
        )
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Work for a client that has gone is dropped, so a long batch does not delay this."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)
