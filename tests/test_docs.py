"""The docs' examples run, their links lead somewhere, and they list the public names."""

import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import mirtool
from mirtool.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_NO_LLVM = {"python-api.md", "editing.md"}


def examples_of(page):
    """Each example as a command. Those of a page run in order, in one folder."""
    python = ""
    for language, text in FENCE.findall(page.read_text()):
        if language == "python":
            python += text
        else:
            commands = re.findall(r"^\$ (.*)", text.replace("\\\n", ""), re.MULTILINE)
            yield from (["bash", "-c", command] for command in commands)
    if python:
        yield [sys.executable, "-c", python]


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if any(examples_of(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, request):
    if page.name not in NEEDS_NO_LLVM:
        request.getfixturevalue("llc")
    for version in set(re.findall(r"^\$ .*\bllc-(\d+)", page.read_text(), re.MULTILINE)):
        request.getfixturevalue("llc_of")(int(version))
    for folder in ("corpus", "examples", "schemas"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    for command in examples_of(page):
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            timeout=120,
        )
        faults_were_found = done.returncode == 1 and command[0] == "bash"
        assert done.returncode == 0 or faults_were_found, f"{command[-1]}\n{done.stderr}"
        assert "mirtool: error:" not in done.stderr, f"{command[-1]}\n{done.stderr}"
        assert "Traceback" not in done.stderr, f"{command[-1]}\n{done.stderr}"


def test_the_readmes_first_command_finds_no_error(cli):
    assert cli("check", "-j", 1, ROOT / "corpus/valid").status == 0


def readme_example(name):
    """The arguments of the README's example of a command, and the output that it shows."""
    examples = (text for _, text in FENCE.findall(PAGES[0].read_text()))
    example = next(each for each in examples if each.startswith(f"$ mirtool {name}"))
    command, _, shown = example.partition("\n")
    return command.split()[2:], shown


def test_the_readme_shows_what_check_prints(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    command, shown = readme_example("check")
    assert cli(*command).out == shown


def test_the_readme_shows_the_miscompile_that_triage_finds(cli, llc_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").symlink_to(ROOT / "corpus")
    command, shown = readme_example("triage")
    assert cli(*command, "--llc", llc_of(23).path).out.split("\n")[0] == shown.split("\n")[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_public_name_is_in_the_docs():
    text = "".join(page.read_text() for page in PAGES if page.name != "rules.md")
    names = [
        "mirtool",
        *(f"mirtool.{each.name}" for each in pkgutil.iter_modules(mirtool.__path__)),
    ]
    missing = [
        f"{module}.{name}"
        for module in names
        if module not in ("mirtool.__main__", "mirtool.cli")
        for name in getattr(importlib.import_module(module), "__all__", ())
        if not re.search(rf"\b{name}\b", text)
    ]
    assert missing == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_in_its_help_and_a_place_in_the_readme(cli, command):
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert re.search(rf"^examples?:\n\s+.*mirtool {command}\b", out, re.MULTILINE | re.IGNORECASE)
    assert f"`{command}`" in PAGES[0].read_text()
