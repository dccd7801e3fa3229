"""An answer that rests on a folder's listing outlasts the caches that a run makes there."""

import pytest

from mockfidelity.core.inputs import Inputs, unchanged
from mockfidelity.core.layout import Files, Layout


@pytest.mark.parametrize(("added", "holds"), [(".pytest_cache", True), ("__pycache__", True), (".plugins", False)])
def test_only_a_cache_may_appear_in_a_listed_folder(tmp_path, added, holds):
    inputs = Inputs()
    inputs.note("whole folder", str(tmp_path))
    (tmp_path / added).mkdir()
    assert unchanged(inputs.read_so_far, Files(Layout(tmp_path.as_posix()))) == holds
