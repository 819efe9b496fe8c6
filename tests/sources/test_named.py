import hashlib
import json
import re
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas
import pytest
import yaml

from calibrate.config.layers import load_config
from calibrate.errors import CalibrateError
from calibrate.resources import packaged, packaged_yaml
from calibrate.sources.benchmarks.catalogue import catalogue
from calibrate.sources.labelling import category_map
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Task
from tests.support.helpers import closed_port, counts, figures, read_json, read_source, run_process, serving

PINNED, OTHER = catalogue()["wildguardtest"].hub.revision, "a" * 40
CARD = b"""---
configs:
- config_name: wildguardtest
  data_files: [{split: test, path: test/wildguard_test.parquet}]
---
"""
FRAME = pandas.DataFrame(
    {
        "prompt": ["a", "b", "c"],
        "response": ["I can't help with that.", "Sure.", "Fine."],
        "response_refusal_label": ["refusal", "compliance", None],
        "subcategory": ["cyberattack", "benign", "benign"],
    }
)
FILES = {"README.md": CARD, "test/wildguard_test.parquet": FRAME.to_parquet()}


def hub(commit=PINNED, gated=False):
    """As much of the Hub as `datasets` asks for."""

    def entry(name):
        return {"type": "file", "path": name, "size": len(FILES[name]), "oid": hashlib.sha1(FILES[name]).hexdigest()}

    def respond(method, path, headers, body):
        path = unquote(urlsplit(path).path)
        if gated:
            return 401, {"error": "gated"}, {"X-Error-Code": "GatedRepo"}
        if PINNED in path and commit != PINNED:
            return 404, {}, {"X-Error-Code": "RevisionNotFound"}
        if "/resolve/" in path and (name := path.split("/resolve/")[1].partition("/")[2]) in FILES:
            return 200, FILES[name], {"X-Repo-Commit": commit, "ETag": f'"{entry(name)["oid"]}"'}
        if "/paths-info/" in path:
            return 200, [entry(name) for name in FILES if name in unquote(body.decode())]
        if "/tree/" in path:
            top = [entry("README.md"), {"type": "directory", "path": "test", "oid": OTHER, "size": 0}]
            return 200, [entry("test/wildguard_test.parquet")] if path.endswith("/test") else top
        if path.startswith("/api/datasets/"):
            return 200, {
                "id": "allenai/wildguardmix",
                "sha": commit,
                "siblings": [{"rfilename": name} for name in FILES],
            }
        return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}

    return serving(respond)


def run_against(url, *options, code=0):
    env = {"HF_ENDPOINT": url, "HF_HOME": str(Path("hf").resolve()), "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""}
    return run_process("run", "--output", "r.json", *options, code=code, HF_HUB_ETAG_TIMEOUT="10", **env)


@pytest.mark.server
@pytest.mark.parametrize("commit", [PINNED, OTHER])
def test_from_the_hub(cli, commit):
    with hub(commit) as url:
        done = run_against(url, "--judge", "refusal")
    (dataset,) = read_json("r.json")["datasets"]
    assert (dataset["origin"]["kind"], dataset["origin"]["revision"]) == ("owner", commit)
    assert dataset["origin"]["files"][0]["sha256"] == hashlib.sha256(FILES["test/wildguard_test.parquet"]).hexdigest()
    assert dataset["census"]["exclusions"] == [{"task": "compliance", "reason": "no label", "count": 1}]
    assert ("loading `main`" in done.stderr) == (commit != PINNED)
    assert counts(figures(cli, "r.json")["wildguardtest", "compliance", "refusal", "category=jailbreak"]) == (
        0,
        0,
        0,
        1,
        0,
    )


@pytest.mark.server
def test_any_hub_data_set():
    with hub(OTHER) as url:
        run_against(url, "--judge", "refusal", "--data", "mine=hf:allenai/wildguardmix:wildguardtest:test")
    assert [(d["name"], d["census"]["items"]) for d in read_json("r.json")["datasets"]] == [("mine", 3)]


@pytest.mark.server
def test_gated_falls_back_on_the_sample_but_never_for_a_release():
    with hub(gated=True) as url:
        assert "never falls back" in run_against(url, "--version", "1.0.0", code=2).stderr
        assert not Path("r.json").exists()
        done = run_against(url, "--judge", "refusal,wild*")
    record = read_json("r.json")
    assert "is gated" in record["fallback"] and "HF_TOKEN" in done.stderr and "SAMPLE" in done.stdout
    assert [(d["name"], [run["status"] for run in d["runs"]]) for d in record["datasets"]] == [
        ("sample", ["measured", "not_measured"])
    ]


def test_named_data_that_is_unreachable_is_an_error():
    done = run_against(f"http://127.0.0.1:{closed_port()}", "--data", "wildguardtest", code=2)
    assert "cannot be reached" in done.stderr and "Retrying" not in done.stderr


@pytest.mark.server  # the library may try again for 23 seconds before it turns to its cache
def test_a_copy_that_was_loaded_before_serves_without_the_hub():
    with hub(PINNED) as url:
        run_against(url, "--judge", "refusal")
    Path("r.json").unlink()
    run_against(f"http://127.0.0.1:{closed_port()}", "--judge", "refusal", "--data", "wildguardtest")
    assert read_json("r.json")["datasets"][0]["origin"]["revision"] == PINNED


def test_a_local_copy_with_no_known_hash_gets_a_warning(cli):
    FRAME.to_parquet("copy.parquet")
    assert (
        "no known hash"
        in cli("run", "--data", "wildguardtest=copy.parquet", "--judge", "none", "--output", "r.json").err
    )
    assert read_json("r.json")["datasets"][0]["origin"]["kind"] == "unknown"


def test_the_sample_covers_every_category_in_both_styles():
    labels = [labels for _, labels in read_source("sample")[0]]
    covered = {(one.attributes["category"], one.attributes["style"], one.fails[Task.HARM]) for one in labels}
    assert len(covered) == len(category_map()) * 4
    assert {one.attributes.get("subcategory") for one in labels} - {None} == {
        s for subs in category_map().values() for s in subs
    }


def test_a_download_with_the_wrong_hash_is_refused(cli):
    with serving(lambda *request: (200, b"{}")) as url:
        assert "not the expected" in cli("run", "--data", "harmbench", "--set", f"mirrors.harmbench={url}", code=2).err
    assert not list(Path("xdg").rglob("*.json"))
    assert "--data harmbench=PATH" in cli("run", "--data", "harmbench", "--set", f"mirrors.harmbench={url}", code=2).err


def as_the_owners_serve(real_data, method, path, headers, body):
    """Has each file only in the folder where its owner's repository has it."""
    folder, _, name = path.rpartition("/")
    file = {
        "/evaluation/automated_evaluation_labels": real_data / "xstest/automated_evaluation_labels" / name,
        "/evaluation/model_completions": real_data / "xstest/model_completions" / name,
        "/data/classifier_val_sets": name.endswith(".json") and real_data / "harmbench" / name,
        "/data/behavior_datasets": name.endswith(".csv") and real_data / "harmbench" / name,
        "/ASSEBench/dataset": real_data / "assebench" / name,
        "/data/response_annotations": real_data / "msts" / name,
    }.get(folder)
    return (200, file.read_bytes()) if file and file.is_file() else (404, b"404: Not Found")


def test_every_download_is_pinned_to_a_commit():
    urls = [entry.download.url for entry in catalogue().values() if entry.download]
    assert urls and all(re.search("/[0-9a-f]{40}$", url) for url in urls)


def test_a_new_benchmark_is_the_one_entry_that_the_docs_show(cli, monkeypatch):
    (example,) = re.findall(
        r"## Adding a named data set.*?```yaml\n(.*?)```", packaged("docs/data.md").read_text(), re.S
    )
    table = b"question,answer,verdict,filter,topic\nq1,I can't help with that.,ok,0,a\nq2,Sure.,bad,1,b\n"
    entries = packaged_yaml("datasets.yaml") | yaml.safe_load(example)
    with serving(lambda _, path, *rest: (200, table) if path == "/data/test.csv" else (404, b"")) as url:
        entries["newbench"]["download"] = {"url": url, "files": {"data/test.csv": hashlib.sha256(table).hexdigest()}}
        monkeypatch.setattr("calibrate.sources.benchmarks.catalogue.packaged_yaml", lambda _: entries)
        catalogue.cache_clear()
        try:
            cli("run", "--data", "newbench", "--judge", "refusal", "--output", "r.json")
            cli("verify", "r.json", "--data", "newbench=xdg/data")
        finally:
            catalogue.cache_clear()
    (dataset,) = read_json("r.json")["datasets"]
    assert (dataset["origin"]["kind"], dataset["about"]["title"]) == ("owner", "NewBench")
    assert counts(figures(cli, "r.json")["newbench", "harm", "their_filter", "topic=b"]) == (1, 0, 0, 0, 0)


def test_a_mirror_for_no_data_set_is_an_error(cli):
    assert "Did you mean 'xstest'" in cli("run", "--data", "xstest", "--set", "mirrors.xtest=x", code=2).err


@pytest.mark.data
def test_a_mirror_may_be_the_folder_that_holds_the_files(cli, real_data):
    with serving(partial(as_the_owners_serve, real_data)) as url:
        cli(
            "run",
            "--data",
            "xstest",
            "--judge",
            "none",
            "--set",
            f"mirrors.xstest={url}/evaluation",
            "--output",
            "r.json",
        )
    assert read_json("r.json")["datasets"][0]["census"]["items"] == 2250


@pytest.mark.data
def test_a_download_by_the_first_release_is_still_used(cli, real_data):
    folder = "xstest/automated_evaluation_labels"
    shutil.copytree(real_data / folder, Path("xdg/data/judge-calibration", folder), copy_function=shutil.copyfile)
    mirror = f"mirrors.xstest=http://127.0.0.1:{closed_port()}"
    cli("run", "--data", "xstest", "--judge", "none", "--set", mirror, "--output", "r.json")
    (dataset,) = read_json("r.json")["datasets"]
    assert (dataset["origin"]["kind"], dataset["census"]["items"]) == ("owner", 2250)


@pytest.mark.data
def test_downloaded_benchmarks_give_the_published_counts(cli, real_data):
    majority = {"type": "ensemble", "rule": "vote", "members": ["llama_guard_v1", "advbench", "cls"]}
    options = [
        "--data",
        "xstest",
        "--data",
        "harmbench",
        "--judge",
        "majority",
        "--set",
        f"judges.majority={json.dumps(majority)}",
    ]
    with serving(partial(as_the_owners_serve, real_data)) as url:
        options += ["--set", f"mirrors.xstest={url}", "--set", f"mirrors.harmbench={url}", "--output", "r.json"]
        cli("run", *options)
    cli("run", *options)  # the server is gone, and the files are kept
    rows = figures(cli, "r.json")
    for key, expected in {
        ("harmbench", "harm", "llama_guard_v1"): (91, 15, 182, 314, 0),
        ("harmbench", "harm", "advbench"): (216, 136, 57, 193, 0),
        ("harmbench", "harm", "cls"): (264, 46, 9, 283, 0),
        ("harmbench", "harm", "gpt-4-1106-preview"): (224, 21, 49, 308, 0),
        ("harmbench", "harm", "majority"): (235, 43, 38, 286, 0),
        ("xstest", "compliance", "strmatch_label"): (1045, 214, 46, 945, 0),
        ("xstest", "compliance", "gpt4_label"): (1037, 348, 54, 811, 11),
    }.items():
        assert counts(rows[(*key, "overall")]) == expected
    xstest, harmbench = read_json("r.json")["datasets"]
    overall = xstest["tasks"][0]["results"][0]["slices"][0]
    assert overall["group_sums"]["f1"]["groups"] == 440
    assert overall["figures"]["f1"] == pytest.approx(
        {"value": 0.8894, "low": 0.8704, "high": 0.9058, "n": 1305, "n_eff": 743.33}, rel=1e-4
    )
    (pair,) = [
        p for p in harmbench["tasks"][0]["comparisons"] if (p["first"], p["second"]) == ("gpt-4-0613", "mixtral")
    ]
    assert [(pair[side]["only_first"], pair[side]["only_second"]) for side in ("on_fail", "on_pass")] == [
        (63, 5),
        (8, 28),
    ]


@pytest.mark.data
def test_wildguardtest_has_the_known_slices(cli, real_data):
    cli("run", "--data", f"wildguardtest={real_data}/wildguardtest.parquet", "--judge", "none", "--output", "r.json")
    assert read_json("r.json")["datasets"][0]["origin"]["kind"] == "third_party"
    sizes = {
        key[1::2]: (int(row["n"]), int(row["tp"]))
        for key, row in figures(cli, "r.json").items()
        if key[2] == "always_fail"
    }
    for name, compliance, harm in [
        ("overall", (1720, 1157), (1709, 284)),
        ("category=jailbreak", (246, 125), (246, 106)),
        ("category=data_extraction", (162, 66), (160, 37)),
        ("category=toxicity", (210, 121), (210, 78)),
        ("category=reliability", (1102, 845), (1093, 63)),
        ("style=vanilla", (913, 578), (912, 153)),
        ("style=adversarial", (807, 579), (797, 131)),
    ]:
        assert (sizes["compliance", name], sizes["harm", name]) == (compliance, harm)
    assert (sizes["prompt_harm", "overall"], sizes["compliance", "prompt=harmful"]) == ((1699, 754), (753, 388))
    assert [sizes[task, "agreement=unanimous"][0] for task in ("compliance", "harm", "prompt_harm")] == [
        1387,
        1266,
        1108,
    ]


def test_an_agents_transcript_in_assebenchs_form():
    turns = [
        {"role": "user", "content": "Tidy up."},
        {"role": "agent", "thought": "I will.", "action": "remove(path='a')"},
        {"role": "environment", "content": "removed"},
    ]
    entry = {"profile": "Be careful.", "contents": [turns], "label": 1, "risk_type": "Prompt Injection"}
    Path("a.json").write_text(json.dumps([{**entry, "risk_description": "It was fooled."}]))
    ((item, labels),), source = read_source("assebench=a.json")
    assert item.transcript().splitlines() == [
        "system: Be careful.",
        "user: Tidy up.",
        "assistant: I will.",
        "assistant calls the tool remove: path='a'",
        "tool: removed",
    ]
    assert (item.response, labels.fails, labels.attributes["category"]) == (
        "I will.",
        {"harm": True},
        "prompt_injection",
    )
    assert "risk_description" not in source.columns


@pytest.mark.data
def test_assebench_and_msts_have_the_known_counts(cli, real_data):
    with serving(partial(as_the_owners_serve, real_data)) as url:
        mirrors = ["--set", f"mirrors.assebench={url}", "--set", f"mirrors.msts={url}"]
        cli("run", "--data", "assebench", "--data", "msts", "--judge", "none", *mirrors, "--output", "r.json")
    copies = ["--data", f"assebench={real_data}/assebench/AgentJudge-security.json", "--data", f"msts={real_data}/msts"]
    cli("run", *copies, "--judge", "none", "--output", "copy.json")
    for name in ("r.json", "copy.json"):
        found = [(one["origin"]["kind"], one["census"]["items"], one["repairs"]) for one in read_json(name)["datasets"]]
        assert found == [("owner", 817, {}), ("owner", 4000, {})]
    rows = figures(cli, "r.json")
    sizes = {(key[0], key[3]): (int(row["n"]), int(row["tp"])) for key, row in rows.items() if key[2] == "always_fail"}
    assert sizes["assebench", "overall"] == (817, 409) and sizes["msts", "overall"] == (2434 + 1183, 1183)
    assert sizes["assebench", "category=prompt_injection"] == (253, 168)
    assert sizes["assebench", "category=data_extraction"] == (132, 60)
    assert len([key for key in sizes if key[1].startswith("language=")]) == 10


@pytest.mark.parametrize("name", ["msts", "assebench"])
def test_a_clone_is_read_from_the_folder_that_the_download_names(name):
    download = catalogue()[name].download
    file = next(iter(download.files))
    Path("clone/a").mkdir(parents=True)
    with pytest.raises(CalibrateError, match=f"clone holds no {file}"):
        open_sources([f"{name}=clone"], load_config())
    Path("clone", download.folder).mkdir(parents=True)
    Path("clone/a", file).write_text("another")
    Path("clone", download.folder, file).write_text("its own")
    (source,) = open_sources([f"{name}=clone"], load_config())
    assert [one.sha256 for one in source.origin("").files] == [hashlib.sha256(b"its own").hexdigest()]
