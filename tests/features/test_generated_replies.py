from typing import Literal

import pytest
from pydantic import BaseModel, Field

from mockfidelity.features.generate.replies import built


class Text(BaseModel):
    type: Literal["text"]
    text: str


class Tool(BaseModel):
    type: Literal["tool"]
    arguments: dict[str, int]


class Message(BaseModel):
    sender: str = Field(alias="from")
    parent: "Message | None"
    blocks: list[Text | Tool]


def test_required_fields_are_filled_in():
    assert built(Message, {}).model_dump() == {"sender": "", "parent": None, "blocks": [{"type": "text", "text": ""}]}


def test_the_given_fields_choose_the_arm_of_a_union():
    made = built(Message, {"blocks": [{"type": "tool"}, {"arguments": {"a": 1}}, {"text": "x"}], "parent": {}})
    assert [type(each) for each in (*made.blocks, made.parent)] == [Tool, Tool, Text, Message]


@pytest.mark.parametrize("given", [{"blocks": [{"txt": ""}]}, {"blocks": [{"type": "image"}]}, {"sender": 1}])
def test_what_the_model_lacks_or_refuses_is_an_error(given):
    with pytest.raises(ValueError, match=r"has no field 'txt'|validation error"):
        built(Message, given)
