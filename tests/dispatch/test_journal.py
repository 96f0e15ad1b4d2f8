"""What a dispatcher keeps on disk."""

import json
import os
import resource
import signal
import threading

import pytest
from helpers import CASES, job, van

import muster

LIVE = CASES / "live"
DAY = {"world": "schedule", "robots": [van()], "tasks": [job("a", 10, 10), job("b", 20, 10)]}
STARTED, FINISHED = ({"event": kind, "task": "a", "robot": "van"} for kind in ("started", "finished"))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def opened(log, day=DAY, **options):
    return muster.LiveDay(day, log=log, iterations=5, **options)


def kinds_in(log):
    return [json.loads(line)["event"] for line in log.read_text().splitlines()]


def test_a_restart_knows_what_was_unloaded_without_a_report(answers, log):
    answers("restart/s.json", "restart/1.in", log=log)
    stop = answers("restart/s.json", "restart/2.in", log=log)[-1]["next"]["v"]
    assert (stop["task"], stop["start"]) == ("c", 110)


def test_the_journal_of_another_day_is_refused(answers, log):
    answers("yesterday/s.json", "yesterday/1.in", log=log)
    for act in (opened, lambda log, day: muster.plan(day, events=log)):
        with pytest.raises(muster.InputError, match="journal of 2026-03-02, but the scenario is for 2026-03-03"):
            act(log, LIVE / "yesterday" / "tue.json")


@pytest.mark.parametrize("room", [0, 20, 200])
def test_a_line_that_does_not_fit_on_the_disk_changes_nothing(log, room):
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    with opened(log) as live:
        live.update(10, [STARTED])
        before = live.snapshot()
        resource.setrlimit(resource.RLIMIT_FSIZE, (log.stat().st_size + room, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                live.update(20, [FINISHED])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        assert (live.snapshot(), kinds_in(log)) == (before, ["started"])
        assert live.update(20)["robots"]["van"]["status"] == "working"
        live.update(20, [FINISHED])
    assert kinds_in(log) == ["started", "finished"]
    with opened(log) as live:
        assert live.snapshot().robots["van"].status == "idle"


@pytest.mark.parametrize("tail", [b"{", b'{"tim', b'{"time":20.0,"event":"fini', bytes(40), b'{"time":20' + bytes(9)])
def test_a_torn_tail_of_any_length_is_dropped(log, tail):
    with opened(log) as live:
        live.update(10, [STARTED])
    log.write_bytes(log.read_bytes() + tail)
    assert muster.plan(DAY, events=log, iterations=5).now == 10
    with opened(log) as live:
        live.update(20, [FINISHED])
    assert kinds_in(log) == ["started", "finished"]


def test_a_file_that_is_no_log_is_left_as_it_is(log):
    log.write_text("shopping list")
    with pytest.raises(muster.InputError, match="not valid JSON"):
        opened(log)
    assert log.read_text() == "shopping list"
    log.write_text("")
    log.with_name("log.jsonl.orders").write_text("12 pallets")
    with pytest.raises(muster.InputError, match="did not write that file"):
        opened(log)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_does_not_get_round_the_lock_and_any_thread_can_close(log, link):
    live = opened(log)
    link(log, log.with_name("today.jsonl"))
    with pytest.raises(muster.InputError, match="in use"):
        opened(log.with_name("today.jsonl"))
    thread = threading.Thread(target=live.close)
    thread.start()
    thread.join()
    opened(log).close()
    with pytest.raises(muster.InputError, match="closed"):
        live.update(0)


@pytest.mark.parametrize("remove", [lambda log: log.unlink(), lambda log: log.write_text("")])
def test_a_day_begins_anew_when_its_log_is_removed_or_emptied(log, remove):
    with opened(log) as live:
        live.update(0)
        live.update(10, [STARTED])
    remove(log)
    with opened(log) as live:
        assert (live.time, live.update(5)["robots"]["van"]["position"]) == (0, [0, 0])


def test_the_log_alone_still_has_all_that_was_reported(log):
    with opened(log) as live:
        live.update(10, [STARTED])
        live.update(40, [{"event": "started", "task": "b", "robot": "van"}])
    for suffix in ("next", "orders"):
        log.with_name(f"log.jsonl.{suffix}").unlink()
    assert muster.plan(DAY, events=log, iterations=5).starts() == {"a": 10, "b": 40}
    with opened(log) as live:
        assert live.snapshot().robots["van"].task == "b"


def test_the_plan_to_start_from_is_part_of_the_journal(log):
    with opened(log, start=muster.SchedulePlan(routes={"van": ["b", "a"]})) as live:
        assert live.update(15)["robots"]["van"]["position"] == [15, 0]
    with opened(log) as live:
        assert live.snapshot().robots["van"].position == (15, 0)
