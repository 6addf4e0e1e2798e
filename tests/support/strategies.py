"""Hypothesis strategies for awkward text and damaged records."""

import copy

from hypothesis import strategies as st

texts = st.text(st.characters() | st.sampled_from('\0\ud83d\x1b"\\/*-'), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | st.sampled_from(["user", "text", "fail"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


def places(value):
    """List each container in `value` with each of its keys."""
    if isinstance(value, dict):
        items = value.items()
    elif isinstance(value, list):
        items = enumerate(value)
    else:
        return []
    return [place for key, inner in items for place in [(value, key), *places(inner)]]


@st.composite
def damaged(draw, samples):
    """A real record with a few of its values replaced."""
    record = copy.deepcopy(samples[draw(st.integers(0, len(samples) - 1))])
    for _ in range(draw(st.integers(1, 3))):
        found = places(record)
        parent, key = found[draw(st.integers(0, len(found) - 1))]
        parent[key] = draw(values)
    return record
