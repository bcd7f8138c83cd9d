"""Serve the application on uvicorn."""

import asyncio
import ctypes
import errno
import gc
import logging
import multiprocessing
import os
import signal
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from types import FrameType
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from uvicorn.config import STARTUP_FAILURE
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from llm_instances import hearing_out
from turing.cli import collect_garbage_seldom
from turing.core.web import stopping

logger = logging.getLogger(__name__)

BACKLOG = 2048
# uvloop takes one connection from each listening socket in a turn of the loop, and with a thousand
# streams open a turn is long. So it is given several copies of the one socket.
LISTENERS = 16
# Longer than proxies keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75
TICK_SECONDS = 0.05
# For the last connections to be taken, and then again for their requests to arrive.
LAST_CALL_SECONDS = 0.5
RECORDING_SECONDS = 5

SO_ATTACH_FILTER = 26
# Linux's socket filter: load TCP's flags, keep SYN and ACK, and drop the packet if it is SYN alone.
_DROP_SYN = [(0x30, 0, 0, 13), (0x54, 0, 0, 0x12), (0x15, 0, 1, 2), (6, 0, 0, 0), (6, 0, 0, 2**31)]


class ServerConfig(uvicorn.Config):
    def load(self) -> None:
        collect_garbage_seldom()
        super().load()
        # What start-up made lives for good, so the collector need not walk it again and again.
        gc.freeze()


class HttpProtocol(HttpToolsProtocol):
    """uvicorn's own, which is also each of its requests' `Outlet`."""

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["outlet"] = self  # type: ignore[typeddict-unknown-key]

    def is_ready(self) -> bool:
        is_held_up = self.flow.write_paused or self.transport.is_closing()
        return not is_held_up and self.cycle.chunked_encoding is True

    def write_now(self, data: bytes) -> None:
        if data:
            self.transport.write(b"%x\r\n%b\r\n" % (len(data), data))


class Server(uvicorn.Server):
    """Stops in steps: it gives notice, takes no more, lets calls finish, and ends the rest."""

    parent: BaseProcess | None = None
    interrupted = False  # by Ctrl-C, which needs no notice
    hurried = False  # by a second one, or by the parent's death

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGINT:
            self.interrupted, self.hurried = True, self.should_exit
        self.should_exit = True
        stopping.begun.set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.parent:
            asyncio.get_running_loop().add_reader(self.parent.sentinel, self._orphaned)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        state, until = self.server_state, time.monotonic() + settings.STOP_SECONDS
        state.lame_duck = True
        for connection in list(state.connections):
            connection.retire(within=0)
        if not self.interrupted:
            await self._wait(settings.STOP_NOTICE_SECONDS)
            if sockets and not self.parent:
                _hold_off(sockets[0])
            await self._wait(LAST_CALL_SECONDS)
        for server in self.servers:
            server.close()
        await self._wait(LAST_CALL_SECONDS, lambda: len(state.connections) <= len(state.tasks))
        for connection in list(state.connections):
            # A WebSocket's handler closes it, once the turn that is under way has ended.
            if isinstance(connection, HttpToolsProtocol):
                connection.shutdown()
        await self._wait(
            until - time.monotonic(),
            lambda: not (state.tasks or state.connections) and hearing_out.is_idle(),
        )
        if state.tasks:
            logger.warning("Ending %s requests that are still running.", len(state.tasks))
            logging.getLogger("uvicorn.error").addFilter(_is_not_cancellation)
            stopping.out_of_time.set()
            for task in state.tasks:
                task.cancel()
            await asyncio.wait(state.tasks, timeout=RECORDING_SECONDS)
        await self.lifespan.shutdown()

    async def _wait(self, seconds: float, is_done: Callable[[], bool] = bool) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if self.hurried or is_done():
                return
            await asyncio.sleep(min(left, TICK_SECONDS))

    def _orphaned(self) -> None:
        assert self.parent
        asyncio.get_running_loop().remove_reader(self.parent.sentinel)
        self.should_exit = self.hurried = True


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port."
            ) from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}") from error
    # Connections inherit it. Without it, a stream's small writes wait for acknowledgements.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, workers: int) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    if workers > 1:
        _supervise(listener, workers)
    else:
        _work(listener)


def _work(listener: socket.socket, *, is_child: bool = False) -> None:
    # A worker is handed it inheritable, and uvloop closes nothing for a program that it starts.
    listener.set_inheritable(False)
    config = ServerConfig(
        "turing.asgi:application",
        loop="uvloop",
        http=HttpProtocol,
        ws=_websocket_protocol,  # type: ignore[arg-type]
        ws_max_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        ws_per_message_deflate=False,
        lifespan="on",
        workers=1,
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.PUBLIC_URL),
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    server = Server(config)
    server.parent = multiprocessing.parent_process() if is_child else None
    server.run([listener, *(listener.dup() for _ in range(LISTENERS - 1))])


def _websocket_protocol(**arguments: Any) -> asyncio.Protocol:
    """uvicorn's own, imported by the first client that opens a WebSocket."""
    from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

    return WebSocketsSansIOProtocol(**arguments)


def _supervise(listener: socket.socket, count: int) -> None:
    """Keep workers running, and stop them. uvicorn's supervisor holds the port while they stop."""
    signals: list[int] = []

    def start() -> BaseProcess:
        spawn = multiprocessing.get_context("spawn")
        worker = spawn.Process(target=_work, args=[listener], kwargs={"is_child": True})
        worker.start()
        return worker

    def pass_on(number: int, frame: Any = None) -> None:
        # A terminal's Ctrl-C has reached them too, and they must not count it twice.
        sent = number if signals else signal.SIGTERM
        signals.append(number)
        for worker in workers:
            if worker.pid and worker.exitcode is None:
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, sent)

    workers = [start() for _ in range(count)]
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, pass_on)
    while not signals:
        time.sleep(TICK_SECONDS)
        for place, worker in enumerate(workers):
            if worker.exitcode == STARTUP_FAILURE:
                pass_on(signal.SIGTERM)
            elif worker.exitcode is not None and not signals:
                logger.error("A worker ended with code %s. Starting another.", worker.exitcode)
                workers[place] = start()
    until = time.monotonic() + settings.STOP_NOTICE_SECONDS
    while signal.SIGINT not in signals and time.monotonic() < until:
        time.sleep(TICK_SECONDS)
    if signal.SIGINT not in signals:
        _hold_off(listener)
    listener.close()
    for worker in workers:
        worker.terminate()  # it may have been started just as the signal came
        worker.join()


def _hold_off(listener: socket.socket) -> None:
    """Leave new connections unanswered, so that none is waiting to be taken when the port closes.

    That one would be reset, and no proxy sends a POST again. These are refused on their next try,
    a second later, and a proxy then takes them to another server.
    """
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in _DROP_SYN))
    with suppress(OSError):  # only Linux can
        described = struct.pack("HP", len(_DROP_SYN), ctypes.addressof(program))
        listener.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, described)


def _is_not_cancellation(record: logging.LogRecord) -> bool:
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)
