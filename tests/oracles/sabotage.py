"""Loaded as `sitecustomize` into every process of a run, to list our steps or to make one of them fail.

A step is a line of mockfidelity that opens, lists, makes or renames a file, or that starts a process. Python's audit
events show them all, so a new one is covered without being named here.
"""

import errno
import os
import sys

_EVENTS = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.chmod", "subprocess.Popen"}
# These only pass a path on, so their caller is the step.
_HELPERS = {"read_bytes", "entries_of", "python_files", "write_atomically"}
_FAILING = os.environ.get("SABOTAGE_STEP")
_LOG = os.open(os.environ["SABOTAGE_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def _step(event):
    frame = sys._getframe(1).f_back
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        _, is_ours, file = frame.f_code.co_filename.rpartition("/mockfidelity/")
        if is_ours and frame.f_code.co_name not in _HELPERS:
            # A hook that hides itself from tracebacks only calls what Python or pytest would have called.
            return None if "__tracebackhide__" in frame.f_code.co_varnames else f"{event} {file}:{frame.f_lineno}"
        frame = frame.f_back
    return None


def _on_event(event, arguments):
    if event in _EVENTS and (step := _step(event)):
        if _FAILING is None:
            os.write(_LOG, f"{step}\n".encode())
        elif step == _FAILING:
            os.write(_LOG, f"{step}\n".encode())
            if os.environ["SABOTAGE_HOW"] == "memory":
                raise MemoryError
            raise OSError(errno.EIO, os.strerror(errno.EIO))


sys.addaudithook(_on_event)

_COMMAND = " ".join(sys.orig_argv)
if _FAILING and _FAILING.startswith("die ") and _FAILING.removeprefix("die ") in _COMMAND:
    os.write(_LOG, f"{_FAILING}\n".encode())
    os._exit(137)
