"""The manual's examples run and print what it shows, and its links lead somewhere."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|output)\n(.*?)^```", re.DOTALL | re.MULTILINE)
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))]
COMMAND = re.compile(r"^(?:(.*) \| )?noisyrank ((?:.*\\\n)*.*)\n", re.MULTILINE)


def bash(code):
    done = subprocess.run(["bash", "-e", "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, f"{code}\n{done.stderr}"
    return done.stdout + done.stderr


@pytest.fixture
def shell(cli, monkeypatch):
    """Run a script. Bash does all but noisyrank's own work, which would load the libraries anew."""

    def run(script):
        start, *rest = COMMAND.split(script)
        printed = bash(start)
        for piped, arguments, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            stdin = io.BytesIO(bash(piped).encode() if piped else b"")
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stdin))
            outcome = cli(*bash(f"printf '%s\\0' {arguments}").split("\0")[:-1])
            assert outcome.status == 0, f"noisyrank {arguments}\n{outcome.err}"
            printed += outcome.out + outcome.err + bash(after)
        return printed

    return run


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, shell):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names, printed = {}, []
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "output":  # lines of what the commands before it print
            shown = [line.split() for line in code.splitlines() if line.strip() not in ("", "...")]
            assert [line for line in shown if line not in printed] == [], printed
        else:
            run = bash if page.name == "README.md" else shell  # one page starts the real program
            printed = [line.split() for line in run(code).splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
