import pytest

from bot.support import parallel


def test_results_come_in_order_and_an_error_is_handed_over():
    assert parallel.each(lambda number: parallel.each(abs, [-number, 1]), range(9)) == [[n, 1] for n in range(9)]
    assert parallel.both(lambda: 1, lambda: 2) == (1, 2)
    with pytest.raises(ZeroDivisionError):
        parallel.each(lambda number: 1 / number, [1, 0, 2])
    with pytest.raises(ZeroDivisionError):
        parallel.both(lambda: 1, lambda: 1 / 0)
