"""Progress, Ctrl-C, other threads and other processes, while the library works."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import railyard

JOB = {"workload": "llama3-8b", "plan.gpus": 16, "model.layers": 4}


def endless(**keywords):
    """Hours of work, so a test ends only if it is cancelled."""
    return railyard.run({"workload": "llama3-8b", "plan.gpus": 256, "faults.jitter": "2%"},
                        trials=100000, threads=1, **keywords)


def test_progress_rises_to_one_on_the_callers_thread():
    calls = []
    railyard.sweep(JOB, vary={"plan.tp": [1, 2, 4]},
                   progress=lambda done: calls.append((done, threading.current_thread())))
    shares, threads = zip(*calls)
    assert shares[0] == 0 and shares[-1] == 1 and list(shares) == sorted(shares)
    assert set(threads) == {threading.current_thread()}


@pytest.mark.filterwarnings("ignore::railyard.Note")
def test_progress_rises_through_the_rounds_of_a_fit(tmp_path):
    steps = tmp_path / "steps.csv"
    steps.write_text("plan.tp,measured.step_s\n2,1.5\n")
    shares = []
    railyard.calibrate(steps, JOB, {"faults.jitter": "2%"}, progress=shares.append)
    assert shares == sorted(shares) and shares.index(1) == len(shares) - 1


@pytest.mark.parametrize("command, keywords", [
    (railyard.run, {"what_if": True, "trials": 8}), (railyard.check, {"what_if": True})])
def test_progress_rises_through_the_work_that_follows_a_run(command, keywords):
    shares = []
    command({"workload": "llama3-8b", "plan.gpus": 64, "faults.jitter": "2%"}, tp=2, pp=2,
            progress=shares.append, **keywords)
    assert shares == sorted(shares)


def test_ctrl_c_cancels_the_work_and_writes_nothing(tmp_path):
    threads = threading.active_count()
    # The timer's thread could not run if the library held the GIL.
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        endless(html=tmp_path / "report.html", progress=lambda _: timer.ident or timer.start())
    timer.join()
    assert threading.active_count() == threads and not list(tmp_path.iterdir())
    assert railyard.run(JOB)["step_time_s"] > 0


def test_an_exception_in_progress_cancels():
    with pytest.raises(ZeroDivisionError):
        endless(progress=lambda done: 1 / 0)


def test_threads_give_the_same_answers():
    def run(tp):
        return railyard.run(JOB, tp=tp)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [1, 2, 4, 8])) == [run(tp) for tp in [1, 2, 4, 8]]


def on_two_threads():
    return (railyard.sweep(JOB, vary={"plan.tp": [1, 2]}, threads=2),
            railyard.search(JOB, tp=2, pp=1, cp=1, threads=2)["runs"])


def test_a_forked_process_has_threads_of_its_own():
    ours = on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(on_two_threads).get(timeout=120) == ours
