"""Starts the one process that serves a database."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from textgauge.core.errors import InputError, import_extra
from textgauge.io.signals import raise_if_stopped

PORT = 8000
UPLOAD_LIMIT = 200  # megabytes


def serve(
    database: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = PORT,
    public_url: str | None = None,
    upload_limit: int = UPLOAD_LIMIT,
    on_start: Callable[[str], object] = lambda link: print(link, flush=True),
) -> None:
    """Serve until interrupted. `on_start` gets the owner's secret link, once the port is open."""
    require_extra()
    import uvicorn

    from textgauge.web.gate import Gate
    from textgauge.web.judge import judge_app
    from textgauge.web.owner import owner_app
    from textgauge.web.site import Site
    from textgauge.web.warned import routing_warnings

    class Server(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            """A signal may have come during a request, whose exceptions Uvicorn swallows."""
            raise_if_stopped()
            return await super().on_tick(counter)

    public_url = public_url and _public_address(public_url)
    with (
        _listen(host, port) as listener,
        closing(Site(Path(database), upload_limit=upload_limit, public_url=public_url)) as site,
        routing_warnings(),
        _short_turns(),
    ):
        on_start(f"{public_url or _address(listener)}/owner/{site.owner_key}/")
        with judge_app(site) as (judge, find_judge):
            gate = Gate(site, host=host, owner=owner_app(site), judge=judge, find_judge=find_judge)
            config = uvicorn.Config(
                gate,
                access_log=False,  # Paths hold the secrets.
                log_level="warning",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=75,
                # Ctrl-C leaves a command 0.6 s, in which the database has to be closed too.
                timeout_graceful_shutdown=0.1,  # type: ignore[arg-type]
            )
            server = Server(config)
            with _silent_when(lambda: server.should_exit):
                server.run([listener])


@contextmanager
def _silent_when(is_stopping: Callable[[], bool]) -> Iterator[None]:
    """Uvicorn logs a traceback for each request that a stop cuts short."""

    def is_told(_: logging.LogRecord) -> bool:
        return not is_stopping()

    logger = logging.getLogger("uvicorn.error")
    logger.addFilter(is_told)
    try:
        yield
    finally:
        logger.removeFilter(is_told)


@contextmanager
def _short_turns() -> Iterator[None]:
    """While an owner's page computes, a judge's save waits this long for Python's lock after each query."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(0.0002)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def require_extra() -> None:
    for module in ("fastapi", "uvicorn", "python_multipart"):
        import_extra(module, extra="web", needed_by="serve")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"cannot listen on {host}, port {port}: {cause}. Choose another --port (0 takes a free one) or "
            "--host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _public_address(url: str) -> str:
    """Spell the address as a browser does, without a final slash."""
    try:
        parts = urlsplit(url.rstrip("/"))
        usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
        prefix = unquote(parts.path, errors="strict")
        is_plain = {"", ".", ".."}.isdisjoint(prefix.split("/")[1:])  # A browser would resolve those.
        if parts.hostname and is_plain and not (parts.query or parts.fragment or parts.username):
            host = parts.netloc.rpartition(":")[0] if usual else parts.netloc
            return f"{parts.scheme}://{host.lower()}{quote(prefix, safe='/@:+,=')}"
    except (KeyError, ValueError):
        pass
    raise InputError(f"--public-url {url} is not a site's address. Write https://HOST or https://HOST/PATH.")
