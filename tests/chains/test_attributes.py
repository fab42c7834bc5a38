import sys
from collections import OrderedDict
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sepset as sp
from sepset.text.attributes import spelling
from sepset.text.attributes.compiled import objects, walk
from sepset.text.attributes.numbering import Attributes

NAMES = st.text("a:é\0\xff語😀", max_size=9)
VALUES = (
    NAMES | st.booleans() | st.integers(-9, 9) | st.floats(-1e9, 1e9) | st.just(np.float32(0.5))
)
TOKENS = st.recursive(
    st.lists(NAMES, max_size=3),
    lambda inner: st.dictionaries(NAMES, VALUES | inner, max_size=4),
    max_leaves=4,
)


@pytest.mark.skipif(not objects.READABLE, reason="this Python reads features without the kernel")
@settings(max_examples=40)
@given(st.lists(TOKENS, max_size=3))
def test_the_kernel_reads_what_python_reads(tokens):
    flat = [list(spelling.flattened(token)) for token in tokens]
    names, values, starts = spelling.spelt_quickly(tokens, room=1)
    assert list(zip(spelling.names_of(names), values, strict=True)) == [p for t in flat for p in t]
    assert names.hashes.tolist() == spelling.spelt(flat).names.hashes.tolist()
    assert np.diff(starts).tolist() == list(map(len, flat))


def test_every_spelling_of_an_attribute_gets_one_number():
    tokens = [{"a": "b:c"}, {"a:b": "c"}, {"a": {"b": ["c"]}}, ["a:b:c"], {"a:b:c": 2}] * 300
    attributes, unusual = Attributes(), [(b"a:b:c",), {"a": {"b": {"c"}}}]
    encoded = attributes.encoded([tokens, [], unusual], grow=True)
    assert attributes.names == ["a:b:c"]
    assert encoded.starts.tolist() == list(range(1503))
    assert encoded.values.tolist() == [1, 1, 1, 1, 2] * 300 + [1, 1]


def test_long_names_are_kept_and_references_are_only_borrowed():
    name = "x" * 100_000
    token, attributes = {name: {name: name}}, Attributes()
    before = sys.getrefcount(name), sys.getrefcount(token)
    attributes.encoded([[token]], grow=True)
    assert attributes.names == [":".join([name] * 3)]
    assert (sys.getrefcount(name), sys.getrefcount(token)) == before


def test_a_dict_inside_itself_is_refused():
    token = {}
    token["self"] = token
    with pytest.raises(sp.DataError, match="nested over 32 deep"):
        Attributes().encoded([[token]])


def pairs(token, grow=True, attributes=None):
    attributes = Attributes() if attributes is None else attributes
    _, _, columns, values = attributes.encoded([[token]], grow)
    return [(attributes.names[n], value) for n, value in zip(columns, values, strict=True)]


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ({"a": type("Text", (str,), {})("b")}, ("a:b", 1)),
        ({"a": type("Real", (float,), {"__float__": lambda _: 3.0})(2)}, ("a", 3)),
        (OrderedDict(a=OrderedDict(b=-1)), ("a:b", -1)),
        ({np.str_("é"): np.str_("語")}, ("é:語", 1)),
        ({"a": "\ud83d"}, ("a:\ud83d", 1)),
        ({"a": 10**100}, ("a", 1e100)),
        *(({"a": kind(-1)}, ("a", -1)) for kind in (int, np.int8, np.int64, np.float16, Decimal)),
    ],
    ids=ascii,
)
def test_unusual_types(token, expected):
    assert pairs(token) == [expected]


def test_another_interpreter_never_runs_the_kernel(monkeypatch):
    monkeypatch.setattr(objects, "READABLE", False)
    monkeypatch.delattr(walk, "spell")
    assert pairs({"a": "b", "c": False}) == [("a:b", 1), ("c", 0)]


def test_false_adds_nothing_but_its_name_is_checked():
    token = {"a": False, "b": {"c": False, "d": True}, "e": False}
    found = pairs(token, False, Attributes(["a", "b:c", "b:d", "e"]))
    assert [pair for pair in found if pair[1]] == [("b:d", 1)]
    with pytest.raises(sp.DataError, match="name must be text"):
        Attributes().of_one([{3: False}])
