"""Find the files that were saved while the tests ran, so that the analysis read other code than the tests did."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.cache import digest, read_bytes
from mockfidelity.core.gaps import Gap, GapKind
from mockfidelity.core.layout import ABSENT, FileRole, Files
from mockfidelity.core.run_recording import RunRecording


def edited_files(recording: RunRecording, files: Files) -> Iterator[Gap]:
    """Yield a gap for each. Raises OSError."""
    with_doubles = {seen.sighting.site.file for seen, _ in recording.sightings}.union(recording.test_modules)
    for path, content in recording.loaded:
        name = files.name(path)
        # Of test code, the analysis reads what collection loaded.
        if files.role(path) is FileRole.TEST and (name not in recording.test_modules or files.is_omitted(path)):
            continue
        try:
            has_changed = digest(read_bytes(path)) != content
        except ABSENT:
            # Tests may write a module, import it and delete it. Where no double came, nothing rests on it.
            has_changed = name in with_doubles
        if has_changed:
            yield Gap(GapKind.EDITED, f"{name} has changed since it ran")
