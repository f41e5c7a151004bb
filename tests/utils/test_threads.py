import threading

from mmaerial.utils.threads import map_ahead


def test_the_caller_keeps_reading_while_the_network_works_but_only_so_far():
    read_ahead, taken = threading.Event(), []

    def items():
        for number in range(100):
            taken.append(number)
            if number == 2:
                read_ahead.set()
            yield number

    results = map_ahead(lambda number: read_ahead.wait(20) and number + 1, items(), threads=1, ahead=4)
    assert next(results) == 1
    assert len(taken) <= 5
    assert list(results) == list(range(2, 101))
