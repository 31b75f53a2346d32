from concurrent.futures import Future
from threading import Condition, Timer

from synthdet.core.system.processes import awaited


def test_waiting_for_a_child_never_blocks_without_a_timeout(monkeypatch):
    """On Windows before Python 3.14, Ctrl-C could not interrupt that."""
    future, timeouts, wait = Future(), [], Condition.wait
    Timer(0.3, future.set_result, [7]).start()
    monkeypatch.setattr(Condition, "wait", lambda self, timeout=None: timeouts.append(timeout) or wait(self, timeout))
    assert awaited(future) == 7
    assert timeouts
    assert None not in timeouts
