import pytest

from contam_manifest_runners.backends import dispatch


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(dispatch, "LONGEST_WAIT", 0.01)
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL", raising=False)
