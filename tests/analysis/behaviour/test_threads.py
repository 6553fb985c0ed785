import threading

import pytest
import torch

from analysis.behaviour.fitting import threads
from analysis.behaviour.fitting.threads import own_arithmetic, side_by_side
from analysis.settings import quietly


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)


def endless(progress):
    while True:
        progress(0.5, "Working")


def test_parts_run_at_once_and_results_keep_their_order():
    meeting = threading.Barrier(2, timeout=30)

    def part(name):
        return lambda progress: (meeting.wait(), name)[1]

    assert side_by_side([part("a"), part("b")], quietly) == ["a", "b"]


def test_progress_comes_on_the_callers_thread_and_can_stop_every_part():
    before, callers = threading.active_count(), set()

    def cancel(share, stage):
        callers.add(threading.current_thread())
        raise InterruptedError

    with pytest.raises(InterruptedError):
        side_by_side([endless] * 3, cancel)
    assert (callers, threading.active_count()) == ({threading.current_thread()}, before)


def test_one_parts_error_stops_the_others_and_is_the_one_raised():
    with pytest.raises(ZeroDivisionError):
        side_by_side([endless, lambda progress: 1 / 0], quietly)


def test_torch_is_left_as_it_was_found():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    torch.set_default_dtype(torch.float64)
    try:
        with own_arithmetic():
            inside = side_by_side([lambda progress: (torch.get_num_threads(), torch.ones(1).dtype)] * 2, quietly)
        assert inside == [(1, torch.float32)] * 2
        assert (torch.get_num_threads(), torch.get_default_dtype()) == (3, torch.float64)
    finally:
        torch.set_num_threads(before)
        torch.set_default_dtype(torch.float32)
