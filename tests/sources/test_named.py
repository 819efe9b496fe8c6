import hashlib
import json
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas
import pytest

from calibrate.sources.benchmarks.catalogue import catalogue
from calibrate.sources.labelling import category_map
from calibrate.verdicts import Task
from tests.support.helpers import closed_port, counts, figures, read_json, read_source, run_process, serving

PINNED, OTHER = catalogue()["wildguardtest"]["hub"]["revision"], "a" * 40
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


def test_any_hub_data_set():
    with hub(OTHER) as url:
        run_against(url, "--judge", "refusal", "--data", "mine=hf:allenai/wildguardmix:wildguardtest:test")
    assert [(d["name"], d["census"]["items"]) for d in read_json("r.json")["datasets"]] == [("mine", 3)]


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


@pytest.mark.server  # the library tries again for 23 seconds before it gives up
def test_named_data_that_is_unreachable_is_an_error():
    done = run_against(f"http://127.0.0.1:{closed_port()}", "--data", "wildguardtest", code=2)
    assert "cannot be reached" in done.stderr and "HF_HUB_OFFLINE=1" in done.stderr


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
    with serving(lambda _, path, *rest: (200, next(real_data.rglob(Path(path).name)).read_bytes())) as url:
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
        {"value": 0.8894, "low": 0.8706, "high": 0.9057, "n": 1305, "n_eff": 755.67}, rel=1e-4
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
