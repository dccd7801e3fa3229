"""Keep the garbage collector out of our bursts of allocation, during which it would rescan the user's whole heap."""

from gc import disable, enable, isenabled


class CollectorPaused:
    def __enter__(self) -> None:
        self._was_enabled = isenabled()
        disable()

    def __exit__(self, *exception: object) -> None:
        if self._was_enabled:
            enable()
