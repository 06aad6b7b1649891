"""A bad night: servers that fail in every way, through each real SDK."""

import threading
import time
from collections import Counter
from email.utils import formatdate
from itertools import count, cycle

import pytest

from contam_manifest_runners.backends import dispatch
from contam_manifest_runners.backends.base import ServerError, UnavailableError
from contam_manifest_runners.backends.faults import HttpError, TransientError
from tests.running.studies import (
    BACKENDS,
    QUIZ_REQUESTS,
    ask,
    journal_replies,
    question,
    results,
    run,
    steady,
    write_study,
)
from tests.support.server import Fault, serve

every_backend = pytest.mark.parametrize("backend", BACKENDS)

FAULTS = {
    "rate limit": Fault(429, {"error": {"message": "Slow down."}}, {"Retry-After": "0.02"}),
    "500": Fault(500),
    "reset": Fault(reset=True),
    "stall": Fault(200, stall=60),
    "broken JSON": Fault(200, b'{"choices": [{"mess'),
    "error under 200": Fault(200, {"type": "error", "error": {"message": "Overloaded."}, "choices": None}),
    "gateway's page": Fault(502, b"<html>Bad Gateway</html>", {"Content-Type": "text/html"}),
    "cut short": Fault(200, b"{", {"Content-Length": "99", "Connection": "close"}),
    "empty object": Fault(200, {}),
    "a list": Fault(200, [1]),
}
GEMINI_DAILY = [
    {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]},
    {"retryDelay": "9s"},
]
NO_QUOTA = {
    "openai": Fault(
        429, {"error": {"message": "You exceeded your current quota.", "code": "insufficient_quota"}}
    ),
    "groq": Fault(429, {"error": {"message": "Rate limit reached on tokens per day (TPD)."}}),
    "anthropic": Fault(400, {"error": {"message": "Your credit balance is too low."}}),
    "google": Fault(429, {"error": {"code": 429, "message": "Over quota.", "details": GEMINI_DAILY}}),
}
BAD_KEY = dict.fromkeys(BACKENDS, Fault(401, {"error": {"message": "Incorrect API key."}})) | {
    "google": Fault(
        400, {"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}
    )
}


def study_on(backend, folder):
    return write_study(folder, models={"m": {"backend": backend, "id": "a-model"}})


@every_backend
def test_faults_on_three_requests_in_ten_change_no_result(backend, tmp_path):
    manifest = study_on(backend, tmp_path)
    with serve(steady) as server:
        clean = run(manifest, server, "--json", backend=backend, out="clean")
    calls, kinds, injected, lock = count(), cycle(FAULTS), Counter(), threading.Lock()

    def inject(_):
        with lock:
            if next(calls) % 10 not in (0, 1, 5):
                return None
            injected[kind := next(kinds)] += 1
            return FAULTS[kind]

    with serve(steady, before=inject) as server:
        rough = run(manifest, server, "--json", "--timeout", "1", backend=backend, out="rough")
    assert injected.keys() == FAULTS.keys()
    assert results(rough) == results(clean)
    evidence = [
        [p.read_bytes() for p in (tmp_path / out / "evidence").iterdir()] for out in ("clean", "rough")
    ]
    assert evidence[0] == evidence[1] != []


@every_backend
@pytest.mark.parametrize(
    ("faults", "words"), [(NO_QUOTA, "quota or credit"), (BAD_KEY, "refused the API key")]
)
def test_no_quota_or_a_bad_key_stops_at_once_and_the_run_resumes(backend, faults, words, tmp_path):
    manifest, calls = study_on(backend, tmp_path), count()
    with serve(steady, before=lambda _: faults[backend] if next(calls) > 10 else None) as first:
        stopped = run(manifest, first, "--concurrency", "2", backend=backend)
    assert stopped.returncode == 1
    assert words in stopped.stderr
    # The check, ten replies, and one failure for each worker at most: nothing was tried again.
    assert len(first.calls) <= 13
    assert journal_replies(tmp_path) == 10
    assert not (tmp_path / "out").exists()
    with serve(steady) as second:
        assert run(manifest, second, backend=backend).returncode == 0
    assert len(second.calls) == QUIZ_REQUESTS - 10
    assert not set(first.requests) & set(second.requests)


@every_backend
@pytest.mark.parametrize("status", [403, 404])
def test_a_forbidden_or_unknown_model_is_asked_once(backend, status):
    with serve(lambda _: Fault(status)) as server, pytest.raises(UnavailableError, match=str(status)):
        ask(server, [question()], backend)
    assert len(server.calls) == 1


@every_backend
def test_retry_after_is_honoured(backend):
    times = []

    def model(_):
        times.append(time.monotonic())
        return "A" if len(times) > 1 else Fault(429, headers={"Retry-After": "0.2"})

    with serve(model) as server:
        ask(server, [question()], backend)
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        ({}, {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({}, {"retry-after": "soon"}, 0),
        ({}, {"retry-after": "-5"}, 0),
        (
            {"error": {"message": "You exceeded your current quota.", "details": [{"retryDelay": "7s"}]}},
            {},
            7,
        ),
        ({"error": {"message": "Resource has been exhausted (e.g. check quota)."}}, {}, 0),
    ],
)
def test_a_rate_limit_is_not_taken_for_an_exhausted_quota(body, headers, seconds):
    outcome = HttpError(429, body, headers).outcome()
    assert isinstance(outcome, TransientError)
    assert outcome.wait == seconds


def test_a_pause_until_tomorrow_stops_the_run():
    tomorrow = Fault(429, headers={"Retry-After": formatdate(time.time() + 86_400, usegmt=True)})
    with (
        serve(lambda _: tomorrow) as server,
        pytest.raises(UnavailableError, match=r"pause of 14[34]. minutes"),
    ):
        ask(server, [question()])


def test_an_exhausted_quota_under_a_200_stops_the_run():
    broke = Fault(200, {"error": {"code": 402, "message": "Add credits."}})
    with serve(lambda _: broke) as server, pytest.raises(UnavailableError, match="quota"):
        ask(server, [question()])


@every_backend
def test_a_request_that_keeps_failing_is_an_error_and_never_a_reply(backend):
    with serve(lambda _: Fault(500)) as server, pytest.raises(ServerError, match="gave up after 4 tries"):
        ask(server, [question()], backend, retries=3)
    assert len(server.calls) == 4


@every_backend
def test_a_body_that_trickles_for_ever_times_out(backend):
    with serve(lambda _: Fault(200, trickle=True)) as server, pytest.raises(ServerError, match="--timeout"):
        ask(server, [question()], backend, retries=0, timeout=0.2)


def test_a_rate_limit_uses_up_no_tries_while_other_requests_get_through():
    limited = count()

    def model(request):
        if request.messages[0].content != "unlucky" or next(limited) >= 4:
            return "A"
        seen = len(server.requests)
        # A worker sends its second request only after its first has been answered.
        while len(server.requests) < seen + 2:
            time.sleep(0.001)
        return Fault(429)

    with serve(model, latency=0.005) as server:
        replies, _ = ask(
            server, [question("unlucky"), *(question(str(n)) for n in range(60))], retries=1, concurrency=2
        )
    assert replies[0].text == "A"


@every_backend
def test_a_server_that_has_stopped_is_named_after_three_tries(backend, tmp_path):
    with serve(steady) as server:
        pass
    failed = run(study_on(backend, tmp_path), server, backend=backend)
    assert failed.returncode == 1
    assert f"gave up after 3 tries: cannot connect to 127.0.0.1:{server.server_port}" in failed.stderr


def test_a_failure_keeps_the_replies_in_flight_and_does_not_wait_for_a_stall(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "GRACE", 1.0)
    order, together = count(), threading.Barrier(3)

    def model(_):
        together.wait(30)
        return [NO_QUOTA["openai"], Fault(200, stall=600), "A"][next(order)]

    with serve(model, latency=0.3) as server:
        assert run(write_study(tmp_path), server, "--concurrency", "3", "--timeout", "600").returncode == 1
    assert journal_replies(tmp_path) == 1


def test_as_many_requests_are_in_flight_as_concurrency_allows_and_no_more():
    together, flying, peak = threading.Barrier(5), [], []

    def model(_):
        flying.append(None)
        together.wait(30)
        peak.append(len(flying))
        together.wait(30)
        flying.pop()
        return "A"

    with serve(model) as server:
        ask(server, [question(str(n)) for n in range(20)], concurrency=5)
    assert set(peak) == {5}
