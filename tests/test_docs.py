import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from calibrate.record.loading import load_record
from calibrate.record.store import all_releases
from calibrate.reports.wording import decimal, percent_range
from tests.support.helpers import CODE_BLOCK, ROOT, child_env

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OURS = ("calibrate", "site-builder")
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def has_examples(page):
    return any(language in RUNNERS for language, _, _ in CODE_BLOCK.findall(page.read_text()))


def plain_commands(text):
    """Each line's words and the file after any `>`, if every line is one of our commands and needs no shell."""
    lines = [shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()]
    if "$" in text or any(words[0] not in OURS or {"|", "||", "&&", "<"} & set(words) for words in lines if words):
        return None
    return [(words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None) for words in lines if words]


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, site_cli):
    """Plain commands run in this process, which spares each the second that it takes to start."""
    env = child_env(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", HF_HUB_OFFLINE="1")
    for language, name, text in CODE_BLOCK.findall(page.read_text()):
        if name:
            Path(name).write_text(text)
            importlib.invalidate_caches()
        elif language == "sh" and (commands := plain_commands(text)):
            for (program, *arguments), output in commands:
                ran = (cli if program == "calibrate" else site_cli)(*arguments)
                if output:
                    Path(output).write_text(ran.out)
        elif language in RUNNERS:
            done = subprocess.run([*RUNNERS[language], text], env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()


def test_the_readmes_figures_are_the_latest_releases():
    record = load_record(list(all_releases(ROOT / "content").values())[-1])
    readme = (ROOT / "README.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)`[^|]*\| (.*) \|$", readme, re.MULTILINE)
    assert len(rows) >= 8 and record.title in readme
    for task, judge, cells in rows:
        found = record.datasets[0].result(task, judge).overall.figures
        expected = [
            *(percent_range(found[n]) for n in ("fn_rate", "fp_rate")),
            *(decimal(found[n].value) for n in ("f1", "pass_f1")),
        ]
        assert cells.split(" | ") == expected
