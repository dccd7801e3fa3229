"""Run pytest, our command and the analysis in forks of processes that have already done their imports.

Starting Python, importing pytest and griffe and parsing typeshed take three quarters of a small run. A fork still has
a process to itself, so no test can affect another. A test that is about how processes start takes the `fresh` marker,
and then gets none of this.
"""

import _socket
import atexit
import gc
import marshal
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

_SECONDS = 120
_OURS = [f"mockfidelity.{name}" for name in ("plugin.run", "report.json", "report.terminal", "rules.levels")]


def _exchange(address, request):
    """Send a request to a server, and return its whole reply. Tests may have patched `socket`, but not `_socket`."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(address)
        connection.sendall(marshal.dumps(request))
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(1 << 20), b""))
    finally:
        connection.close()


@cache
def _servers():
    """Start the two servers, and return the address of the one that runs modules. They end when this process does."""
    folder = tempfile.TemporaryDirectory(prefix="forks-")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for kind, more in (("module", {}), ("analysis", {"PYTHONHASHSEED": "0"})):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"{folder.name}/{kind}")
            listener.listen()
            command = [sys.executable, "-P", __file__, kind, folder.name, str(listener.fileno())]
            server = subprocess.Popen(command, pass_fds=[listener.fileno()], cwd=os.sep, env=variables | more)
        atexit.register(server.wait)
        atexit.register(server.kill)
    atexit.register(folder.cleanup)
    return f"{folder.name}/module"


def run(module, *arguments, cwd, env):
    """Do as `python -m module arguments` does, and return a `CompletedProcess` with text."""
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as err:
        request = module, [*map(str, arguments)], str(cwd), dict(env), out.name, err.name
        code = int(_exchange(_servers(), request))
        return subprocess.CompletedProcess([module, *arguments], code, out.read(), err.read())


def _enter(folder, variables):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None


def _run_module(connection, analysis_address, module, arguments, cwd, variables, out, err):
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        connection.sendall(str(code).encode())
        os._exit(0)
    connection.close()
    signal.alarm(_SECONDS)
    for descriptor, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    _enter(cwd, variables)
    given = [os.path.abspath(each) for each in variables.get("PYTHONPATH", "").split(os.pathsep) if each]
    sys.path[:0] = [cwd, *given]
    sys.argv = [module, *arguments]

    from mockfidelity.analysis import client, early_process, process

    client._FIRST_FOLDER = Path(cwd)

    early_process.is_worthwhile = lambda: False
    process.run = lambda question, at_start: _exchange(analysis_address, (question, process.environment(at_start)))
    runpy.run_module(module, run_name="__main__", alter_sys=True)
    sys.exit()


def _analyze(connection, question, variables):
    from mockfidelity.analysis import job

    _enter(os.sep, variables)
    connection.sendall(job.answer_or_gap(question))
    os._exit(0)


def _warm_up_pytest():
    from _pytest.config import default_plugins

    for name in (*(f"_pytest.{plugin}" for plugin in default_plugins), "pytest", "pdb", "asyncio", *_OURS):
        import_module(name)


def _warm_up_analysis():
    from mockfidelity.analysis import job
    from mockfidelity.analysis.analyzer import Analyzer
    from mockfidelity.analysis.client import current_environment
    from mockfidelity.core.layout import Layout
    from mockfidelity.core.request import AnalysisRequest
    from mockfidelity.rules import registry

    job.prepare_process()
    for name in registry.NAMES:
        registry.named(name)
    common = ("str.lower", "dict.get", "typing.Mapping.get", "smtplib.SMTP.noop", "pathlib.Path.open", "os.path.join")
    targets = tuple(path if path.count(".") > 1 else f"builtins.{path}" for path in common)
    with tempfile.TemporaryDirectory() as nothing:
        Analyzer(AnalysisRequest(Layout(nothing), current_environment(), targets=targets)).analyze()


def _serve(kind, folder, descriptor):
    listener = socket.socket(fileno=int(descriptor))
    _warm_up_pytest() if kind == "module" else _warm_up_analysis()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        connection, _ = listener.accept()
        if os.fork() == 0:
            break
        connection.close()
    listener.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    request = marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    if kind == "module":
        _run_module(connection, str(Path(folder, "analysis")), *request)
    _analyze(connection, *request)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
