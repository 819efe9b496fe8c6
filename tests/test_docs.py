import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from calibrate.cli.main import app as calibrate_app
from calibrate.record.store import all_releases
from calibrate.reports.wording import decimal, percent_range
from site_builder.cli import app as site_app
from tests.support.helpers import CODE_BLOCK, ROOT, child_env
from tests.support.shortcuts import released

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OURS = ("calibrate", "site-builder")
OPTIONS_OF_OTHER_TOOLS = {"--repeat", "--no-prefill-assistant", "--detectors"}  # of promptfoo, llama-server and garak


def has_examples(page):
    return any(language in ("sh", "python") for language, _, _ in CODE_BLOCK.findall(page.read_text()))


def plain_commands(text):
    """Each line's words and the file after any `>`, if every line is one of our commands and needs no shell."""
    lines = [shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()]
    if "$" in text or any(words[0] not in OURS or {"|", "||", "&&", "<"} & set(words) for words in lines if words):
        return None
    return [(words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None) for words in lines if words]


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, site_cli, monkeypatch):
    """Python and plain commands run in this process, which spares each the second that it takes to start."""
    monkeypatch.syspath_prepend(Path.cwd())
    env = child_env(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", HF_HUB_OFFLINE="1")
    for language, name, text in CODE_BLOCK.findall(page.read_text()):
        if name:
            Path(name).write_text(text)
            importlib.invalidate_caches()
            sys.modules.pop(Path(name).stem, None)  # another page may have a module of this name
        elif language == "sh" and (commands := plain_commands(text)):
            for (program, *arguments), output in commands:
                ran = (cli if program == "calibrate" else site_cli)(*arguments)
                if output:
                    Path(output).write_text(ran.out)
        elif language == "sh":
            done = subprocess.run(["bash", "-euc", text], env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"
        elif language == "python":
            exec(text, {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text().lower().replace(
            ",", ""
        )


def test_the_readmes_figures_are_the_latest_releases():
    record = released(list(all_releases(ROOT / "content"))[-1])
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


def test_the_names_that_are_promised_to_stay_exist():
    promise = (ROOT / "docs/architecture.md").read_text().partition("## What stays stable")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(calibrate[\w.]*)` \| (.*) \|$", promise, re.MULTILINE)
    assert len(rows) >= 3
    for name, cell in rows:
        module = importlib.import_module(name)
        promised = module.__all__ if "`__all__`" in cell else re.findall(r"`(\w+)`", cell)
        assert promised and [one for one in promised if not hasattr(module, one)] == []


def commands_with_options():
    """Maps each command, such as `calibrate audit draw`, to its options."""

    def walk(name, command):
        yield name, {"--help", *(flag for option in command.params for flag in option.opts + option.secondary_opts)}
        for inner_name, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {inner_name}", inner)

    apps = zip(OURS, (calibrate_app, site_app), strict=True)
    return dict(entry for name, app in apps for entry in walk(name, typer.main.get_command(app)))


def test_the_commands_and_options_that_the_docs_name_exist():
    """This covers what no example runs: `shell` blocks, tables and running text."""
    commands, text = commands_with_options(), "\n".join(page.read_text() for page in PAGES).replace("\\\n", "")
    named = re.findall(r"(?:^|`)((?:calibrate|site-builder)(?: [a-z-]+)+)([^`\n|&#]*)", text, re.MULTILINE)
    assert len(named) > 50
    for start, rest in named:
        command = max((name for name in commands if f"{start} ".startswith(f"{name} ")), key=len)
        assert command not in OURS or start.startswith(f"{command} --"), start
        assert set(re.findall(r"(?<= )--[a-z0-9-]+", start + rest)) <= commands[command], start + rest
    alone = set(re.findall(r"`(--[a-z0-9-]+)", text)) - OPTIONS_OF_OTHER_TOOLS
    assert alone - set().union(*commands.values()) == set()
