from types import SimpleNamespace

from calibrate.cli import console
from tests.support.helpers import read_json


def test_the_time_left_of_a_resumed_run_ignores_what_came_from_the_cache(monkeypatch, capsys):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(console, "time", SimpleNamespace(monotonic=lambda: clock.now))
    with console.progress("slow", 1000) as advance:
        for seconds, items in ((1, 500), (100, 50), (100, 50)):
            clock.now += seconds
            advance(items)
    assert capsys.readouterr().err.splitlines()[:2] == [
        "slow: 550/1,000, 0.5 items/s, 0:15:00 left",
        "slow: 600/1,000, 0.5 items/s, 0:13:20 left",
    ]


def test_the_tool_gives_the_version_that_its_records_name(cli):
    cli("run", "--data", "sample", "--judge", "none", "--output", "r.json")
    assert cli("--version").out == f"judge-calibration {read_json('r.json')['provenance']['tool_version']}\n"
