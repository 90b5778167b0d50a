"""Loading the engine's libraries behind an open window."""

import ctypes
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bodyscan_gui.support.extras import require_torch
from bodyscan_gui.support.garbage import lasting_objects

_MODULES = (
    "bodyscan_gui.pipeline.loading",
    "bodyscan_gui.body.tape",
    "bodyscan_gui.fitting.residuals",
    "bodyscan_gui.records.store",
    "bodyscan_gui.report.capture_guide",
    "bodyscan_gui.report.pdf",
    "bodyscan_gui.segmentation.faces",
)


class Engine:
    """A readers-writer lock: jobs run side by side, but none runs during a large import.

    Threads that import one package at once can be handed half of it, and any SciPy call fails while torch is
    half imported.
    """

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._running = 0
        self._waiting_to_import = 0
        self._loaded: set[str] = set()
        self.before_loading: Callable[[], None] = lambda: None
        """Called once, before the first import, to start whatever can go on beside it."""

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with self._condition:
            self._enter()
        try:
            self.load(*_MODULES)
            yield
        finally:
            with self._condition:
                self._leave()

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For a job that only waits for the network, so that an import, and every job behind it, need not."""
        with self._condition:
            self._leave()
        try:
            yield
        finally:
            with self._condition:
                self._enter()

    def load(self, *modules: str) -> None:
        """From inside a job: wait until no other is at work, and import."""
        if "torch" in modules:
            require_torch()
        with self._condition:
            if self._loaded.issuperset(modules):
                return
            self._waiting_to_import += 1
            self._leave()
            try:
                self._condition.wait_for(lambda: not self._running)
                if "torch" in modules:
                    _preload_torch()
                with lasting_objects():
                    if not self._loaded:
                        self.before_loading()
                    for module in modules:
                        importlib.import_module(module)
                self._loaded.update(modules)
            finally:
                self._waiting_to_import -= 1
                self._condition.notify_all()
                self._enter()

    def _enter(self) -> None:
        self._condition.wait_for(lambda: not self._waiting_to_import)
        self._running += 1

    def _leave(self) -> None:
        self._running -= 1
        self._condition.notify_all()


def _preload_torch() -> None:
    """Python holds the interpreter while it loads an extension, which for torch's is a fifth of a second.

    A foreign call does not, unless another job loads an extension meanwhile and waits for it. On Windows torch does
    this itself. If it fails, the import does the work as usual.
    """
    spec = importlib.util.find_spec("torch")
    if sys.platform == "linux" and spec and spec.origin:
        ctypes.CDLL(None).dlopen(os.fsencode(Path(spec.origin).with_name("lib") / "libtorch_cpu.so"), os.RTLD_NOW)
