"""The one function that turns findings and doubts into a verdict."""

from hypothesis import given
from hypothesis import strategies as st

from unseen.doubts import EVERYTHING, Doubt, decide

NAMES = ["leak", "duplicates", "faults"]
conditions = st.lists(st.sampled_from(NAMES))
doubts = st.builds(
    Doubt, st.just("kind"), st.text(), st.lists(st.sampled_from([*NAMES, EVERYTHING])).map(tuple)
)


def test_what_is_found_fails_and_what_is_in_doubt_is_withheld():
    doubt = Doubt("no_label", "There is no label.", ("leak",))
    assert decide(["duplicates"], ["leak"], [doubt]).status == 0
    assert decide(["leak", "duplicates"], ["duplicates"], [doubt]).status == 1
    withheld = decide(["leak", "duplicates"], [], [doubt])
    assert (withheld.status, withheld.withheld, withheld.doubts) == (2, ("leak",), (doubt,))


@given(conditions, conditions, st.lists(doubts), doubts)
def test_a_doubt_never_makes_a_pass_nor_undoes_a_failure(asked, met, some, another):
    before, after = decide(asked, met, some), decide(asked, met, [*some, another])
    assert after.status == before.status or (before.status, after.status) == (0, 2)
    if asked and EVERYTHING in another.bears_on:
        assert after.status != 0
