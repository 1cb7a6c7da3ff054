"""What stays together in a split, and the share that it keeps."""

import pytest

import unseen

from support.layouts import items


@pytest.mark.parametrize("seed", range(3))
def test_rare_classes_do_not_swell_the_test_side(seed):
    rows = [row | {"answer": str(n // 2)} for n, row in enumerate(items("plain", 100, 0))]
    assert abs(unseen.split(rows, test_share=0.1, seed=seed).test_rows - 10) <= 1


def test_the_rows_with_one_story_id_stay_on_one_side():
    rows = [row | {"story_id": n // 4} for n, row in enumerate(items("plain", 40, 0))]
    train, test = ({row["story_id"] for row in own} for own in unseen.split(rows).frames.values())
    assert (len(train), len(test)) == (8, 2)


def test_a_row_stays_with_its_copy_under_an_instruction():
    rows = [row | {"id": n} for n, row in enumerate(items("plain", 40, 0))]
    rows += [row | {"question": f"Solve this step by step. {row['question']}"} for row in rows]
    train, test = ({row["id"] for row in own} for own in unseen.split(rows).frames.values())
    assert (len(train), len(test)) == (32, 8)
