import json

from hypothesis import given, settings
from hypothesis import strategies as st

from resonance_worker.json_extent import JsonExtent, has_more_values

texts = st.text('\\"[]{},\né😀a', max_size=6)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=10,
)


def counted(value):
    if isinstance(value, list | dict):
        return 1 + (sum(map(counted, value.values() if isinstance(value, dict) else value)) or 1)
    return 1


@settings(max_examples=300)
@given(values, st.integers(1, 40), st.sampled_from([None, 1]), st.sampled_from([',{"a":[1]}]', "]", "\n[]"]))
def test_a_values_end_and_size_are_found_wherever_the_blocks_end(value, size, indent, after):
    written = json.dumps(value, indent=indent, ensure_ascii=False)
    text, extent, start = written + after, JsonExtent(), 0
    while (end := extent.feed(text[start : start + size])) is None and start < len(text):
        start += size
    assert (start + end, extent.values) == (len(written), counted(value))


def test_space_before_a_value_hides_nothing():
    assert has_more_values(b"\n \n[1, 2, 3]", 3)
    assert not has_more_values(b"\n \n[1, 2, 3]", 4)
