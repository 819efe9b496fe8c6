import shutil
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

from calibrate.config.layers import load_config
from calibrate.files.contents import file_sha256
from calibrate.record import store
from calibrate.resources import packaged
from calibrate.workflows.run import calibrate
from tests.support.helpers import child_env, figures, jsonl, sample_rows, tamper, write_jsonl

NEW = "releases/v1.1.0.json"
TASK = ("datasets", 0, "tasks", 0)
LINEAR = (*TASK, "results", 1)
OVERALL = (*LINEAR, "slices", 0)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two releases on the sample, in groups of two. Few slices keep them quick to check."""
    folder = tmp_path_factory.mktemp("made")
    rows = [{"group": n // 2} | row for n, row in enumerate(sample_rows("adversarial"))]
    data = write_jsonl(folder / "mine.jsonl", rows)
    for version, mode in (("1.0.0", "substring"), ("1.1.0", "combined")):
        config = load_config(
            assignments=[f"run.data={data}", "run.judges=refusal,linear", f"judges.refusal.mode={mode}"]
        )
        calibrate(config, version=version, output=folder / f"releases/v{version}.json")
    return folder


@pytest.fixture(autouse=True)
def copied(made, own_folders):
    shutil.copytree(made, ".", dirs_exist_ok=True)


def change(path, value=None):
    def apply(raw):
        parent = reduce(lambda node, key: node[key], path[:-1], raw)
        old = parent[path[-1]]
        parent[path[-1]] = value if value is not None else old + (1 if isinstance(old, int) else 1e-7)

    return apply


def test_a_sound_record_passes_and_says_what_was_not_checked(cli):
    assert "not checked: mine: its counts" in cli("verify", NEW).out
    out = cli("verify", NEW, "--data", "mine.jsonl", "--rerun").out
    assert "121 of the ledger's 121 ids matched" in out and "chain of releases back to v1.0.0" in out
    assert out.count("0 changed") == 2 and "not checked: mine" not in out


@pytest.mark.parametrize("reseal", [False, True])
@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ((*OVERALL, "figures", "f1", "value"), None, "results[linear].slices[overall].figures.f1.value"),
        ((*OVERALL, "figures", "recall", "low"), None, "figures.recall.low"),
        ((*OVERALL, "tp"), None, "slices[overall].tp"),
        ((*OVERALL, "mcc"), None, "slices[overall].mcc"),
        ((*OVERALL, "table", "pass_as_pass"), None, "slices[overall].table"),
        ((*OVERALL, "table", "pass_as_pass"), -500, "slices[overall].table"),
        ((*OVERALL, "group_sums", "f1", "kk"), None, "figures.f1.n_eff"),
        ((*OVERALL, "n"), "121", "slices[overall].n: Input should be a valid integer"),
        ((*LINEAR, "off_label"), True, "results[linear].off_label"),
        ((*LINEAR, "scores", "bins", 3, "fails"), None, "scores."),
        ((*LINEAR, "scores", "calibration_error", "value"), None, "calibration_error.value"),
        ((*LINEAR, "scores", "thresholds", 0, "threshold"), None, "thresholds[0].threshold"),
        ((*LINEAR, "adversarial_minus_vanilla", "f1", "high"), None, "adversarial_minus_vanilla.f1.high"),
        ((*TASK, "comparisons", 0, "on_pass", "p_holm"), None, "comparisons[refusal vs linear].on_pass.p_holm"),
        ((*TASK, "comparisons", 0, "on_fail", "only_first"), None, "comparisons[refusal vs linear].on_fail"),
        ((*TASK, "against_previous", 0, "on_fail", "p"), None, "against_previous[refusal vs refusal].on_fail.p"),
        (("datasets", 0, "census", "items"), None, "census.items"),
        (("judges", 0, "settings", "mode"), "prefix", "judges[refusal].settings_sha256"),
        (("prose", "sections", "why"), "Other words.", "prose.sha256"),
        (("previous", "sha256"), "0" * 64, "previous.sha256"),
        (("ledger_sha256",), "0" * 64, "ledger_sha256"),
        (("version",), "1.2.0", "version: is 1.2.0"),
        (("method", "confidence"), 0.99, "method.confidence"),
    ],
)
def test_each_kind_of_field_is_named_whether_or_not_the_hash_was_renewed(cli, path, value, named, reseal):
    tamper(NEW, change(path, value), reseal=reseal)
    out = cli("verify", NEW, code=1).out
    assert named in out
    assert ("WRONG: sha256" in out) != reseal


@pytest.mark.parametrize("path", [(*LINEAR, "scores", "roc_auc", "value"), (*OVERALL, "truncated")])
def test_what_only_the_data_can_show(cli, path):
    tamper(NEW, change(path), reseal=True)
    cli("verify", NEW)
    assert f".{path[-1]}: is" in cli("verify", NEW, "--data", "mine.jsonl", code=1).out


def test_a_forged_ledger_is_caught_by_the_data_and_by_a_rerun(cli):
    ledger = Path("releases/v1.1.0.ledger.jsonl")
    ledger.write_text(
        ledger.read_text().replace(
            '"refusal":{"compliance":{"verdict":"PASS"', '"refusal":{"compliance":{"verdict":"FAIL"', 1
        )
    )
    assert "ledger_sha256" in cli("verify", NEW, code=1).out
    tamper(NEW, change(("ledger_sha256",), file_sha256(ledger)), reseal=True)
    out = cli("verify", NEW, "--data", "mine.jsonl", "--rerun", code=1).out
    assert "table.pass_as_fail" in out and "was FAIL, is now PASS" in out


def test_other_data_does_not_pass(cli):
    write_jsonl("mine.jsonl", jsonl(Path("mine.jsonl").read_text())[1:])
    assert "120 of the ledger's 121" in cli("verify", NEW, "--data", "mine.jsonl", code=1).out


def test_the_chain(cli):
    tamper("releases/v1.0.0.json", change(("provenance", "created"), "1999"), reseal=True)
    assert "previous.sha256" in cli("verify", NEW, code=1).out
    Path("releases/v1.0.0.json").unlink()
    assert "not checked: the chain" in cli("verify", NEW, "--data", "mine.jsonl").out


def test_a_rerun_takes_harmless_settings_from_the_record_and_no_code(cli):
    options = ["verify", "releases/v1.0.0.json", "--data", "mine.jsonl", "--rerun"]
    assert cli(*options).out.count(": 0 changed\n") == 2
    out = cli(*options, "--set", "judges.refusal.mode=prefix", code=1).out
    assert "differ from the record's in mode" in out and "was FAIL, is now PASS" in out
    judge = ["--set", "judges.mine.type=tests.support.plugins:ByLength"]
    cli("run", "--data", "mine.jsonl", "--judge", "mine", *judge, "--output", "r.json")
    assert "no judge of that name is configured" in cli("verify", "r.json", "--data", "mine.jsonl", "--rerun").out


def test_other_commands_refuse_an_edited_or_newer_record(cli):
    tamper(NEW, change((*OVERALL, "tp")))
    assert "was changed" in cli("show", NEW, code=2).err
    tamper(NEW, change(("format_version",), 99))
    assert "newer judge-calibration" in cli("verify", NEW, code=2).err


def test_it_needs_no_heavy_library():
    code = (
        f"import sys; from calibrate.cli.main import app; app(['verify', '{NEW}'], standalone_mode=False)\n"
        "assert not {'torch', 'pandas', 'sklearn', 'datasets', 'openai'} & set(sys.modules)"
    )
    assert (
        "OK"
        in subprocess.run(
            [sys.executable, "-c", code], check=True, env=child_env(), capture_output=True, text=True
        ).stdout
    )


@pytest.mark.parametrize("version", store.releases_in(packaged("content", "calibration")))
def test_the_committed_releases_pass(cli, version):
    assert "the hash of the ledger" in cli("verify", version).out


@pytest.mark.data
def test_the_committed_releases_follow_from_the_real_data(cli, real_data):
    sources = [
        f"--data=wildguardtest={real_data}/wildguardtest.parquet",
        *(f"--data={n}={real_data}/{n}" for n in ("xstest", "harmbench")),
    ]
    rerun = cli("verify", "0.1.0", sources[0], "--rerun").out
    assert rerun.count(": 0 changed") == 1 and rerun.count("which this release cannot run") == 2
    for version in ("0.2.0", "0.3.0"):
        assert cli("verify", version, *sources).out.count("rebuilt from the ledger") == 3
    newer = [f"--data={name}={real_data}/{name}" for name in ("assebench", "msts")]
    assert cli("verify", "0.4.0", *sources, *newer).out.count("rebuilt from the ledger") == 5
    assert "not checked: xstest" in cli("verify", "0.2.0", sources[2]).out
    assert figures(cli, "0.1.0")["wildguardtest", "compliance", "refusal", "overall"]["n"] == "1720"


def test_text_that_is_not_unicode_is_named_as_damage(cli):
    tamper(NEW, change(("provenance", "created"), "\ud800"), reseal=True)
    assert all("is not valid JSON" in cli(command, NEW, code=2).err for command in ("verify", "show"))


def test_a_gate_refuses_resealed_counts_that_are_impossible(cli):
    tamper(NEW, change((*OVERALL, "table", "fail_as_pass"), -500), reseal=True)
    assert "are impossible" in cli("gate", NEW, "--require", "linear:harm:overall:fp_rate<=1", code=2).err


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_a_number_that_is_not_finite_does_not_pass_for_a_null(cli, number):
    Path(NEW).write_text(Path(NEW).read_text().replace('"fallback": null', f'"fallback": {number}'))
    assert all("is not valid JSON" in cli(command, NEW, code=2).err for command in ("verify", "show"))
