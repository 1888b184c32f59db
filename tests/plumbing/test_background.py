import threading

import pytest

from bot.support import parallel, process, tools


def test_a_task_hands_over_its_result_or_its_error():
    assert parallel.Task(lambda: 7).result() == 7
    with pytest.raises(ZeroDivisionError):
        parallel.Task(lambda: 1 / 0).result()


def test_launch_waits_for_the_program_and_not_for_the_end_of_the_job(tmp_path):
    steps, may_end, ended = [], threading.Event(), threading.Event()

    def job():
        steps.append("staged")
        process.run_confined(tools.find("helm"), ["version"], tmp_path)
        may_end.wait(30)
        ended.set()

    process.launch([job, lambda: 1 / 0])
    assert (steps, ended.is_set()) == (["staged"], False)
    may_end.set()
    assert ended.wait(30)
