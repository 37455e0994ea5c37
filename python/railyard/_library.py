"""Calls railyard.h through ctypes, which releases the GIL for the length of each call."""

import ctypes
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

Progress = Callable[[float], object]

OK, FOUND_ERROR, BAD_INPUT = 0, 1, 2

_Simulation = ctypes.c_void_p
_Text = ctypes.c_char_p
_Listener = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_double, _Text, ctypes.c_void_p)
_SIGNATURES = {
    "railyard_new": (_Simulation, []),
    "railyard_free": (None, [_Simulation]),
    "railyard_set": (None, [_Simulation, _Text, _Text]),
    "railyard_call": (
        ctypes.c_int, [_Simulation, _Text, ctypes.POINTER(_Text), _Listener, ctypes.c_void_p]),
    "railyard_json": (_Text, [_Simulation]),
    "railyard_notes": (_Text, [_Simulation]),
    "railyard_error": (_Text, [_Simulation]),
}

_c = ctypes.CDLL(str(Path(__file__).with_name("librailyard.so")))
for _name, (_result, _arguments) in _SIGNATURES.items():
    getattr(_c, _name).restype = _result
    getattr(_c, _name).argtypes = _arguments


class Error(Exception):
    """A command failed."""


class BadInput(Error, ValueError):
    """A file, setting or option is wrong. The message says where, and what would be right."""


class Request(NamedTuple):
    command: str
    settings: Sequence[tuple[str, str | None]]
    arguments: Sequence[str]


class Reply(NamedTuple):
    output: str
    notes: str


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise BadInput(f"{text!r} holds a null character; remove it")
    return text.encode(errors="surrogateescape")


def _decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _call(request: Request, listen: Callable[[float, bytes | None, object], bool]) -> Reply:
    arguments = (_Text * (len(request.arguments) + 1))(*map(_encode, request.arguments))
    simulation = _c.railyard_new()
    try:
        for path, value in request.settings:
            _c.railyard_set(simulation, _encode(path), None if value is None else _encode(value))
        status = _c.railyard_call(
            simulation, _encode(request.command), arguments, _Listener(listen), None)
        if status not in (OK, FOUND_ERROR):
            message = _decode(_c.railyard_error(simulation))
            raise BadInput(message) if status == BAD_INPUT else Error(message)
        return Reply(_decode(_c.railyard_json(simulation)), _decode(_c.railyard_notes(simulation)))
    finally:
        _c.railyard_free(simulation)


def answer(request: Request, progress: Progress | None) -> Reply:
    """Any exception while the work goes on, such as Ctrl-C's, cancels it.

    ctypes swallows what is raised inside a callback, and Ctrl-C is raised wherever the main thread
    happens to be. So the library is called on another thread, and this one only waits.
    """
    reply: Future[Reply] = Future()
    shares: queue.SimpleQueue[float | None] = queue.SimpleQueue()
    cancelled = threading.Event()

    def listen(done: float, note: bytes | None, _: object) -> bool:
        if note is None:
            shares.put(done)
        return cancelled.is_set()

    def work() -> None:
        try:
            reply.set_result(_call(request, listen))
        except BaseException as error:
            reply.set_exception(error)
        else:
            shares.put(1.0)
        shares.put(None)

    worker = threading.Thread(target=work, name="railyard", daemon=True)
    try:
        worker.start()
        while (done := shares.get()) is not None:
            if progress:
                progress(done)
    finally:
        cancelled.set()
        if worker.is_alive():
            worker.join()
    if isinstance(failure := reply.exception(), Error):
        # Its message says all, and a notebook would show the worker's frames above that.
        raise failure.with_traceback(None)
    return reply.result()
