"""What older records held only in sentences is typed once, as a run of today would type it."""

from pathlib import Path

import pytest

from calibrate.record.loading import load_record
from calibrate.record.upgrades import names_listed_in
from calibrate.reports.wording import listed
from tests.support.helpers import tamper
from tests.support.pages import words
from tests.support.shortcuts import released

NO_SERVER = ("--set", "judges.llama_guard.url=http://127.0.0.1:x")


def test_a_released_record_gets_its_typed_fields():
    data = released("0.3.0").dataset("wildguardtest")
    assert data.run("wildguard").obstacle.refused_model == "allenai/wildguard"
    assert [run.obstacle.missing_members for run in data.runs if run.obstacle].count(["llama_guard"]) == 1
    assert {tuple(run.training_sets) for run in data.runs} == {(), ("harmbench", "xstest")}


@pytest.mark.parametrize("names", [["a"], ["a, b"], ["a", "b"], ["a", "b c", "d"]])
def test_a_list_of_data_sets_is_read_back(names):
    assert names_listed_in(listed(names)) == names


def test_a_run_and_an_upgrade_agree_and_the_pages_leave_out_the_remedy(cli, site_cli):
    def as_format_2(raw):
        raw["format_version"] = 2
        del raw["could_not_run"]
        for run in raw["datasets"][0]["runs"]:
            del run["obstacle"], run["training_sets"]

    cli("run", "--data", "sample", "--judge", "refusal,llama_guard", *NO_SERVER, "--allow-incomplete")
    today = load_record(path := Path("drafts/draft.json"))
    run = today.datasets[0].run("llama_guard")
    assert run.reason.startswith("its `url` is no address; check the port")
    assert run.obstacle.cause == "its `url` is no address" and list(today.could_not_run) == ["llama_guard"]
    site_cli("build", "--set", "site.owner=Us")
    assert "is no address. This release says nothing" in words("methodology/draft/judges/llama_guard")

    tamper(path, as_format_2, reseal=True)
    upgraded = load_record(path)
    assert (upgraded.datasets, upgraded.could_not_run) == (today.datasets, today.could_not_run)
