"""Carry what a test's forked process sees back to pytest's own.

Each fork gets a block of shared memory. A test cannot notice it, as it would a file or a pipe, and the block outlasts a
child that closes its descriptors or ends with no warning.
"""

from __future__ import annotations

import json
from mmap import mmap
from typing import NamedTuple

from mockfidelity.core.plain import from_plain, packed
from mockfidelity.core.sightings import Observation
from mockfidelity.observe import private_builtins

__builtins__ = private_builtins()

# Pages that are never written take no memory.
_BLOCK_BYTES = 1 << 22
_NOTHING_LOST, _LOST = 0, 1


class ForkResult(NamedTuple):
    test: str
    observations: list[Observation]
    is_whole: bool


class Forks:
    """The first byte of a block says whether anything was lost. One line of JSON follows for each observation."""

    def __init__(self) -> None:
        self._blocks: list[tuple[str, mmap]] = []
        self._next: mmap | None = None
        self._own: mmap | None = None
        self._is_grandchild = False

    def before(self, test: str | None) -> None:
        """Prepare for a fork. `test` is the checked test that is running, if any."""
        self._next = None
        if test is not None and self._own is None:
            self._next = mmap(-1, _BLOCK_BYTES)
            self._next.write_byte(_NOTHING_LOST)
            self._blocks.append((test, self._next))

    def in_child(self) -> None:
        # Two processes cannot append to one block, so a child's child can only say that it had something to tell.
        self._is_grandchild = self._own is not None
        self._own, self._blocks = self._own or self._next, []

    def send(self, observation: Observation) -> None:
        """Tell the parent, if this process is a test's fork."""
        if self._own is None:
            return
        line = packed(observation).encode() + b"\n"
        if self._is_grandchild or self._own.tell() + len(line) >= _BLOCK_BYTES:
            self._own[0] = _LOST
        else:
            self._own.write(line)

    def results(self) -> list[ForkResult]:
        results = []
        for test, block in self._blocks:
            # A child that was killed may have left half a line.
            *lines, _ = block[1 : block.find(b"\0", 1)].split(b"\n")
            observations = [from_plain(Observation, json.loads(line)) for line in lines]
            results.append(ForkResult(test, observations, block[0] == _NOTHING_LOST))
        return results
