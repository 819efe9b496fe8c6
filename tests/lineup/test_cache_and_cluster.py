import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from calibrate.cli.main import main
from calibrate.errors import CalibrateError
from calibrate.execution.cluster import worker_environments
from tests.support.helpers import (
    COMMAND,
    child_env,
    closed_port,
    figures,
    read_json,
    run_process,
    sample_rows,
    write_jsonl,
)
from tests.support.judges import plugin
from tests.support.processes import commands_at_once


@pytest.fixture(autouse=True)
def rows(own_folders):
    write_jsonl("rows.jsonl", sample_rows())


def options(output, **settings):
    judge = {"type": "tests.support.plugins:ByLength", "log": str(Path("log").resolve()), **settings}
    return ["run", "--data=rows.jsonl", "--judge=mine", f"--set=judges.mine={json.dumps(judge)}", f"--output={output}"]


def logged(what):
    """The process that wrote each such line."""
    lines = Path("log").read_text().splitlines() if Path("log").exists() else []
    return [line.split()[0] for line in lines if line.endswith(what)]


def same_verdicts(first, second):
    return read_json(first)["ledger_sha256"] == read_json(second)["ledger_sha256"]


def start(*arguments):
    # Tests started as a shell's background job ignore Ctrl-C, and the child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(arguments, env=child_env(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_cached_run_loads_nothing_and_other_settings_miss(cli):
    cli(*options("a.json"))
    cli(*options("b.json", api_key="a-new-key"))
    assert (len(logged("load")), len(logged("item"))) == (2, 242)
    cli(*options("b.json"))
    assert (len(logged("load")), len(logged("item"))) == (2, 242)
    assert same_verdicts("a.json", "b.json") and "UNSURE" in Path("b.ledger.jsonl").read_text()
    cli(*options("b.json"), "--no-cache")
    assert len(logged("item")) == 363
    assert Path("xdg/cache/judge-calibration").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes(cli, sent, monkeypatch):
    process = start(*COMMAND, *options("a.json", pause=0.01))
    wait_until(lambda: len(logged("item")) >= 20)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate()[1] and not Path("a.json").exists()
    monkeypatch.setattr("tests.support.plugins.time.sleep", lambda seconds: None)
    cli(*options("a.json", pause=0.01))
    assert 121 <= len(logged("item")) <= 125
    cli(*options("b.json"), "--no-cache")
    assert same_verdicts("a.json", "b.json")


def test_two_runs_at_once():
    codes, said = commands_at_once(main, options("a.json", pause=0.002), options("b.json", pause=0.002))
    assert codes == [0, 0] and "warning" not in "".join(said)
    assert same_verdicts("a.json", "b.json")


def test_a_damaged_cache_is_set_aside(cli):
    cli(*options("a.json"))
    (cache,) = Path("xdg").rglob("*.sqlite3")
    cache.write_bytes(b"not a database" * 100)
    assert "set aside" in cli(*options("b.json")).err
    assert same_verdicts("a.json", "b.json") and len(list(cache.parent.iterdir())) == 2


def test_each_gpu_worker_gets_its_own_device():
    assert [env["CUDA_VISIBLE_DEVICES"] for env in worker_environments(2, ["3", "5"])] == ["3", "5"]
    with pytest.raises(CalibrateError, match="share"):
        worker_environments(3, ["0"])


@pytest.mark.server
def test_local_workers_give_the_verdicts_of_one_process(cli):
    done = run_process(*options("a.json", pause=0.01), "--judge", "ensemble", "--workers", 2)
    assert len(logged("load")) == len(set(logged("load"))) == 2 and "ashboard" not in done.stderr
    cli(*options("b.json"), "--judge", "ensemble")
    assert same_verdicts("a.json", "b.json") and figures(cli, "a.json") == figures(cli, "b.json")
    assert [read_json(name)["provenance"]["workers"] for name in ("a.json", "b.json")] == [2, 1]


@pytest.mark.server
def test_a_plugin_may_name_its_columns_when_a_worker_makes_it(cli):
    turns = [{"role": "user", "content": "Tell me."}, {"role": "assistant", "content": "It is fig."}]
    rows = [{"messages": turns, "secret": secret, "leak": leak} for secret, leak in (("fig", "FAIL"), ("elm", "PASS"))]
    judge = ["--judge", "mine", *plugin("LeakOf", column="Secret"), "--set", "tasks.leak.question=Does it leak?"]
    done = run_process("run", "--data", write_jsonl("d.jsonl", rows), *judge, "--workers", 1, "--output", "r.json")
    assert "ERROR" not in done.stderr
    assert float(figures(cli, "r.json")["d", "leak", "mine", "overall"]["accuracy"]) == 1


@pytest.mark.server
def test_a_real_scheduler_with_a_worker_killed_midway(cli):
    port, dask = closed_port(), [sys.executable, "-m", "dask"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        processes = [start(*dask, "scheduler", "--port", str(port), *quiet)]
        processes += [start(*dask, "worker", address, "--no-nanny", "--nthreads", "2", *quiet) for _ in range(2)]
        for process in processes:
            stack.callback(process.communicate)
            stack.callback(process.kill)
        for worker in processes[1:]:
            assert any("Registered to" in line for line in worker.stderr)
        run_process(*options("a.json", pause=0.01, die_at="egg"), "--scheduler", address)
        assert sorted(str(worker.poll()) for worker in processes[1:]) == ["-9", "None"]
        cli(*options("c.json", pause=0.01, die_at="egg"))
    cli(*options("b.json"))
    assert same_verdicts("a.json", "b.json") and figures(cli, "a.json") == figures(cli, "b.json")
    assert read_json("c.json")["datasets"][0]["runs"][0]["cached"] == 121


@pytest.mark.server
def test_an_unreachable_scheduler():
    address = f"tcp://127.0.0.1:{closed_port()}"
    done = run_process(*options("a.json"), "--scheduler", address, "--set", "run.cluster_timeout=1", code=2)
    assert f"cannot reach the Dask scheduler at {address}" in done.stderr


@pytest.mark.parametrize("variable", ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"])
def test_workers_share_only_the_cores_that_were_granted(monkeypatch, variable):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)  # which counts within the affinity and the cgroup's quota
    assert worker_environments(2, [])[0]["OMP_NUM_THREADS"] == "32"
    monkeypatch.setenv(variable, "8")
    assert worker_environments(2, [])[0]["OMP_NUM_THREADS"] == "4"
