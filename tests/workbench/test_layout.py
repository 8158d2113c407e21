"""Where the cards go."""

import itertools

from bayesnet_odds.workbench.layout import WIDTH, Arrow, lay_out

HEIGHT = 93
# Seven faults, and sixteen signs of which most have two causes.
FINDER = sorted(
    {Arrow(min(6, sign * 7 // 16 + step), 7 + sign, False) for sign in range(16) for step in (0, 1)}
)


def test_a_fault_finder_is_not_one_tall_column_and_a_new_card_moves_no_other():
    before, after = lay_out([HEIGHT] * 23, FINDER), lay_out([HEIGHT] * 29, FINDER)
    assert before.height < 11 * HEIGHT
    assert after.corners[:23] == before.corners
    for (x, y), (other_x, other_y) in itertools.combinations(after.corners, 2):
        assert abs(x - other_x) >= WIDTH or abs(y - other_y) >= HEIGHT
    assert all(
        0 < x < after.width - WIDTH and 0 < y < after.height - HEIGHT for x, y in after.corners
    )
