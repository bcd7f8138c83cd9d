from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from capabilities.verdicts import Status
from turing.core import nesting

LEAVES = st.sampled_from([None, 1.5, "text", Decimal(1), Status.ACTIVE])


@given(st.lists(st.booleans(), min_size=60, max_size=70), LEAVES)
def test_only_lists_and_objects_count_as_levels(is_list, leaf):
    value = leaf
    for each in is_list:
        value = [leaf, value] if each else {"before": leaf, "inner": value}
    assert nesting.is_too_deep(value) == (len(is_list) > nesting.MAX_DEPTH)


@given(st.lists(st.booleans(), min_size=60, max_size=70), st.sampled_from([1.5, "text", [], {}]))
def test_json_that_was_just_parsed_has_the_same_limit(is_list, leaf):
    value = leaf
    for each in is_list:
        value = [None, value] if each else {"before": None, "inner": value}
    depth = len(is_list) + isinstance(leaf, list | dict)
    assert nesting.is_too_deep(value, just_parsed=True) == (depth > nesting.MAX_DEPTH)
