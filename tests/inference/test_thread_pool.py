import os
import threading

import deixis

TEXTS = ["pause", "pause the timer", "play some jazz now"]  # one batch for each length
TIMEOUT_SECONDS = 30


def test_worker_threads_are_reused_and_end_with_the_parser(home_parser):
    initial_threads = set(threading.enumerate())
    parser = deixis.Parser(home_parser.bundle, threads=2)
    parser.parse_batch(TEXTS)
    first_workers = set(threading.enumerate()) - initial_threads
    for _ in range(3):
        parser.parse_batch(TEXTS)
    workers = set(threading.enumerate()) - initial_threads
    assert first_workers and first_workers <= workers and len(workers) <= 2
    del parser
    for worker in workers:
        worker.join(TIMEOUT_SECONDS)
        assert not worker.is_alive()


def test_another_process_starts_its_own_worker_threads(home_parser, monkeypatch):
    parser = deixis.Parser(home_parser.bundle, threads=2)
    expected = parser.parse_batch(TEXTS)
    parent_threads = set(threading.enumerate())
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert parser.parse_batch(TEXTS) == expected
    assert set(threading.enumerate()) - parent_threads
