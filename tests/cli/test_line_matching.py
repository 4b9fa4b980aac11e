from hypothesis import given
from hypothesis import strategies as st

from dpfix.sources.matching import LineMatcher

lines = st.lists(st.sampled_from(["", "a", "b", "c", "d", "e", "f"]), max_size=30)


def changed(old, new):
    """How many lines are removed and added, having checked that the steps lead from old to new."""
    rebuilt, removed, added = [], 0, 0
    for change, i, i_end, j, j_end in LineMatcher(old, new).get_opcodes():
        rebuilt += old[i:i_end] if change == "equal" else new[j:j_end]
        if change != "equal":
            removed, added = removed + i_end - i, added + j_end - j
    assert rebuilt == new
    return removed, added


@given(lines, lines)
def test_steps_account_for_both_sides(old, new):
    removed, added = changed(old, new)
    assert len(old) - removed == len(new) - added


def test_long_repetitive_file_gets_the_smallest_diff():
    block = [f"line {n}" for n in range(20)]
    edited = [*block[:7], "changed", "inserted", *block[8:]]
    assert changed(block * 500, edited * 500) == (500, 1000)
