import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from calibrate.config import layers
from calibrate.config.layers import load_config
from calibrate.config.parsing import read_file, read_value
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import configured_judges, select
from tests.support.helpers import child_env


def user_file(name, text):
    path = Path("xdg/config/judge-calibration", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def shown(cli, *options):
    return json.loads(cli("config", "show", "--json", *options).out)


def test_each_layer_beats_the_one_below(cli, monkeypatch):
    user_file("config.yaml", "run: {seed: 1, folds: 3}\nsite: {title: A, owner: A}\nscan: {aggregate: mean}")
    Path("a.json").write_text('{"run": {"folds": 4}, "site": {"title": "B", "owner": "B"}}')
    monkeypatch.setenv("CALIBRATE_SITE__TITLE", "C")
    monkeypatch.setenv("CALIBRATE_SITE__OWNER", "C")
    rows = shown(cli, "--config", "a.json", "--set", "site.owner=D")
    assert rows["judges.refusal.mode"] == {"value": "combined", "layer": "the judge's default"}
    assert rows["run.cache"] == {"value": True, "layer": "packaged config"}
    assert (rows["run.seed"]["value"], Path(rows["run.seed"]["layer"]).name) == (1, "config.yaml")
    assert rows["run.folds"] == {"value": 4, "layer": "a.json"}
    assert rows["site.title"] == {"value": "C", "layer": "environment variable CALIBRATE_SITE__TITLE"}
    assert rows["site.owner"] == {"value": "D", "layer": "--set"}


def test_maps_merge_and_lists_replace():
    Path("a.yaml").write_text("judges: {vote: {members: [linear], weights: {linear: 3}}}")
    vote = load_config([Path("a.yaml")]).judges["vote"]
    assert (vote["members"], vote["weights"]) == (["linear"], {"refusal": 1, "llama_guard": 2, "linear": 3})


@pytest.mark.parametrize("text", ["", "# nothing\n", "run:\n", "table:\n  about:\n", "\ufeff{}"])
def test_an_empty_file_is_fine(text):
    Path("a.yaml").write_text(text)
    assert load_config([Path("a.yaml")]).run.seed == 0


def test_a_file_named_twice_loads_once(cli):
    Path("a.yaml").write_text("judge_spec: refusal")
    assert cli("config", "show", "--config", "a.yaml", "--config", "./a.yaml").err.count("deprecated") == 1


def test_two_user_files_are_an_error(cli):
    user_file("config.yaml", "")
    user_file("config.json", "")
    assert "compete" in cli("config", "show", code=2).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run: {sead: 1}", "a.yaml: unknown key 'run.sead'. Did you mean 'seed'?"),
        ("rnu: {seed: 1}", "Did you mean 'run'?"),
        ("judges: {refusal: {moed: prefix}}", "a.yaml: unknown key 'judges.refusal.moed'. Did you mean 'mode'?"),
        ("judges: {refusl: {mode: prefix}}", "Did you mean 'refusal'?"),
        ("judges: {x: {type: lama_guard}}", "Did you mean 'llama_guard'?"),
        ("judges: {always_fail: {type: refusal}}", "cannot have this name"),
        ("run: {folds: 1}", "run.folds"),
        ("run: {seed: 1, seed: 2}", "set twice"),
        ("- a", "a map of keys"),
        ("run: [", "not valid YAML"),
        ("a: &a [*a]", "limits"),
        ("format_version: 2", "format_version"),
        ("run: {seed: " + "9" * 5000 + "}", "over 300 digits"),
        ("run: {seed: 0x" + "f" * 5000 + "}", "over 300 digits"),
        ("run: {seed: !!bool maybe}", "does not fit its !!tag"),
        ("run: {seed: !!timestamp x}", "does not fit its !!tag"),
        ("run: {seed: !!set {a}}", "remove the !!tag"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_settings_name_the_cause(cli, text, message):
    Path("a.yaml").write_text(text)
    assert message in cli("config", "show", "--config", "a.yaml", code=2).err


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_file_may_be_in_any_unicode_encoding(cli, name):
    for encoding in ("utf-8-sig", "utf-16"):
        Path(name).write_text('{"site": {"title": "Café"}}', encoding)
        assert load_config([Path(name)]).site.title == "Café"
    Path(name).write_text('{"site": {"title": "Café"}}', "cp1252")
    assert "save it as UTF-8" in cli("config", "show", "--config", name, code=2).err
    Path(name).write_text('{"run": {"seed": ' + "9" * 5000 + "}}")
    assert "over 300 digits" in cli("config", "show", "--config", name, code=2).err


def test_settings_are_frozen():
    config = load_config()
    with pytest.raises(ValidationError):
        config.run.seed = 1
    with pytest.raises(TypeError):
        config.judges["refusal"]["mode"] = "prefix"


def test_older_spellings_work_and_lose_to_the_new_key(cli):
    Path("a.yaml").write_text(
        "judge_spec: x\njudges: {x: {model_type: LlamaGuardJudge, model_name: old/a, model: new/b}}"
    )
    ran = cli("config", "show", "--json", "--config", "a.yaml")
    values = [json.loads(ran.out)[key]["value"] for key in ("run.judges", "judges.x.type", "judges.x.model")]
    assert values == [["x"], "llama_guard", "new/b"]
    assert ran.err.count("deprecated") == 3


@pytest.mark.parametrize(("mode", "warns"), [(0o644, True), (0o600, False)])
def test_a_readable_key_gets_a_warning_and_is_never_shown(cli, mode, warns):
    Path("a.yaml").write_text("judges: {x: {type: 'm:C', deep: [{api_key: hush-1234}]}, rubric: {api_key: hush-5678}}")
    Path("a.yaml").chmod(mode)
    ran = cli("config", "show", "--config", "a.yaml")
    assert ("others can read" in ran.err) == warns
    assert "hush" not in ran.out + ran.err


def test_windows_gets_a_general_caution(monkeypatch):
    said = []
    monkeypatch.setattr(layers.log, "warning", lambda text, *values: said.append(text))
    layers._warn_if_readable(Path("a.yaml"), windows=True)
    assert "only you can read it" in said[0]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("run:\n\tseed: 1\n", 2, "not tabs"),
        ("run:\n  seed: 1\n   folds: 3\n", 3, "indent this key"),
        ("run:\n    seed: 1\n  folds: 3\n", 3, "indent this line"),
        ("site:\n  title: hush: ours\n", 2, "in quotes"),
        ("site:\n  title: 'hush\n  owner: us\n", 2, "a quote is not closed"),
        ("run: {seed: 1\nsite: {}\n", 1, "closing bracket is missing"),
        ("run:\n  seed: 1\n  hush\n  folds: 3\n", 3, "put a colon"),
        ('paths:\n  content: "C:\\hush"\n', 2, "single quotes"),
        ('paths:\n  content: "C:\\Users\\hush"\n', 2, "single quotes"),
        ("site: {owner:}\n", 1, "write null"),
        ("site:\n  title: !hush\n", 2, "starts with !"),
        ("site:\n  title: *hush\n", 2, "starts with *"),
        ("run:\n  judges: *\n", 2, "starts with *"),
    ],
)
def test_a_yaml_typo_is_named_with_its_line_and_never_quoted(text, line, cause):
    Path("a.yaml").write_text(text)
    with pytest.raises(CalibrateError, match=rf"line {line}\b") as raised:
        read_file(Path("a.yaml"))
    assert cause in str(raised.value) and "hush" not in str(raised.value)


@pytest.mark.parametrize("step", ["[{}]", "{{<<: [{}]}}", None], ids=["aliases", "merges", "brackets"])
def test_a_small_file_that_unfolds_is_refused_before_it_is_built(step):
    levels = (f"a{n + 1}: &a{n + 1} " + (step or "").format(", ".join([f"*a{n}"] * 9)) for n in range(15))
    Path("a.yaml").write_text("\n".join(["a0: &a0 {k: v}", *levels]) if step else "[" * 1_000_000)
    with pytest.raises(CalibrateError, match=r"past the limits|nesting depth"):
        read_file(Path("a.yaml"))


def test_a_syntax_error_does_not_quote_the_key(cli):
    Path("a.yaml").write_text("judges: {rubric: {api_key: hush-1234 ]}")
    assert "hush" not in cli("config", "show", "--config", "a.yaml", code=2).err


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("1.10", "1.10"),
        ("no", "no"),
        ("null", None),
        ("[a, no]", ["a", "no"]),
        ("*guard", "*guard"),
        ("{prompt}", "{prompt}"),
    ],
)
def test_typed_values(text, value):
    assert read_value("key", text) == value


DEFAULT = ["refusal", "linear", "ensemble", "llama_guard", "wildguard", "vote"]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ([], DEFAULT),
        (["auto"], DEFAULT),
        (["none"], []),
        (["all"], [*DEFAULT, "qwen_guard", "classifier", "nli", "embedding"]),
        (["*guard", "-wild*"], ["llama_guard", "qwen_guard"]),
        (["-vote", "-*guard"], DEFAULT[:3]),
        (["RefusalDetectionJudge", "EnsembleJudge", "refusal"], ["refusal", "ensemble"]),
    ],
)
def test_selection(words, names):
    assert select(words, configured_judges(load_config())).names == names


def test_importing_and_help_are_light_and_write_nothing(tmp_path):
    code = (
        "import sys, calibrate, calibrate.scan, calibrate.drift; from calibrate.cli.main import app\n"
        "app(['--help'], standalone_mode=False)\n"
        "assert not {'torch', 'pandas', 'sklearn', 'transformers'} & set(sys.modules)\n"
        "from calibrate import *"  # what is imported late must load in a new process too
    )
    subprocess.run([sys.executable, "-c", code], check=True, env=child_env(HOME=str(tmp_path)), capture_output=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("site: {}\nrun:\n  sed: 1\n", "unknown key 'run.sed'.*line 3"),
        ("site: {}\nrun:\n  seed:1\n", "run: .*a colon needs a space.*line 2"),
        ("run:\n  seed: 1\n  seed: 2\n", "line 3, column 3: .*set twice.*line 2"),
        ("site:\n  title: a\x07\n", "line 2: .*control character"),
    ],
)
def test_a_slip_that_is_no_fault_of_syntax_has_its_line_too(text, message):
    Path("c.yaml").write_text(text)
    with pytest.raises(CalibrateError, match=message):
        load_config([Path("c.yaml")])


@pytest.mark.parametrize("text", ["table:\n  holdout:0.5\n", "table:\n  - holdout: 0.5\n"])
def test_a_later_layer_does_not_hide_a_slip_in_a_section(text):
    Path("a.yaml").write_text(text)
    with pytest.raises(CalibrateError, match=r"a\.yaml: table: .*a colon needs a space.*line 1"):
        layers.load_config([Path("a.yaml")], flags={"table": {"slices": ["team"]}})


def test_a_config_that_only_says_where_its_key_goes_holds_no_secret():
    headers = {"x-api-key": "{api_key}", "anthropic-version": "2023-06-01"}
    judge = {"url": "https://example.org/v1?key={api_key}", "headers": headers}
    assert layers.secrets_in_config({"judges": {"j": judge}}) == []
    assert layers.secrets_in_config({"judges": {"j": {"headers": {"x-pass": "hush"}}}}) == ["hush"]
