import pytest

from mockfidelity.core.likeness import Likeness, alike, likeness


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [
        ("get_by_id", "getByID", Likeness.RESPELT),
        ("is_done", "done", Likeness.REWORDED),
        ("read_rows", "rows_read", Likeness.REWORDED),
        ("Labels", "Labelling", Likeness.REWORDED),
        ("recieve", "receive", Likeness.REWORDED),
        ("remove_item", "delete_item", Likeness.SYNONYMOUS),
        ("status", "status_code", Likeness.CONTAINED),
        ("max_body_kb", "body_limit_kb", Likeness.OVERLAPPING),
        ("unsubscribe", "subscribe", Likeness.NONE),
        ("is_connected", "connect", Likeness.NONE),
        ("ok", "cookies", Likeness.NONE),
        ("count", "comment", Likeness.NONE),
        ("set_pace", "set_log_channel", Likeness.NONE),
        ("read_file", "write_file", Likeness.NONE),
        ("_", "2", Likeness.NONE),
    ],
)
def test_likeness(name, other, expected):
    assert likeness(name, other) is likeness(other, name) is expected


def test_only_the_best_public_names_are_offered():
    assert alike("copy_all", ["copy", "copyall", "_copy_all", "copy_all"]) == (Likeness.RESPELT, ["copyall"])
    assert alike("copy_all", ["paste"]) == (Likeness.NONE, [])
