"""How surely a library's function refuses a `str`, where its annotation asks for a `Parcel`."""

import pytest
from reading import read

from mockfidelity.binding import refusal
from mockfidelity.core.certainty import Certainty
from mockfidelity.inference import signatures

LIBRARY = """
class Parcel:
    weight = 1
def listed(items):
    return [items] if isinstance(items, (str, bytes)) else items
def ship(parcel: Parcel, known=False):
    {body}
"""
SHOWN, INFERRED, HARMLESS = (Certainty.PROVEN, True), (Certainty.PROVEN, False), (Certainty.UNKNOWN, False)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return parcel.weight", SHOWN),
        ("'No exception, and no hasattr.'; return parcel.weight", SHOWN),
        ("if not isinstance(parcel, Parcel): raise TypeError", SHOWN),
        ("return known or parcel.weight", INFERRED),
        ("try: return parcel.weight\n    except AttributeError: return 0", INFERRED),
        ("if isinstance(parcel, street.Address): print(parcel)", INFERRED),
        ("if isinstance(parcel, str): print(parcel)", HARMLESS),
        ("return listed(parcel)", HARMLESS),
        ("parcel = str(parcel)", HARMLESS),
    ],
)
def test_the_body_outranks_the_annotation(tmp_path, body, expected):
    api = read(tmp_path, libpost=LIBRARY.format(body=body))
    (signature,) = signatures.signatures_of(api, api.resolve("libpost.ship"))
    parameter, text = signature.parameters[0], api.builtin("str", exact=True)
    assert refusal.certainty_of(api, text, parameter.accepts(), parameter, signature) == expected
