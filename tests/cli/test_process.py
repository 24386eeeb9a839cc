"""The command as a real process: pipes, signals, a terminal, imports, and its page of the manual."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest

from scrapy_tidy.cli import main
from tests.cli.conftest import jsonl, saved

COMMAND = [sys.executable, "-m", "scrapy_tidy"]
PAGE = (Path(__file__).parents[2] / "docs" / "reference" / "command-line.md").read_text(encoding="utf-8")

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture
def long_run():
    """A run that has begun to write, and waits for its full pipe to be read."""
    Path("in.jsonl").write_text(jsonl(*({"n": n, "text": "word " * 100} for n in range(1000))))
    Path("out.jsonl").write_text(jsonl({"old": 1}))
    arguments = ["clean", "in.jsonl", "-O", "out.jsonl", "-O", "-"]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=PIPE, stderr=PIPE, preexec_fn=hear_ctrl_c
    ) as process:
        process.stdout.readline()
        yield process
    assert saved("out.jsonl") == [{"old": 1}]
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


def test_a_closed_pipe_ends_quietly(long_run):
    long_run.stdout.close()
    assert (long_run.stderr.read(), long_run.wait()) == (b"", 141)


@pytest.mark.parametrize(("number", "message"), [(signal.SIGINT, b"Interrupted.\n"), (signal.SIGTERM, b"")])
def test_a_signal_leaves_the_old_file(long_run, number, message):
    long_run.send_signal(number)
    assert (long_run.communicate()[1], long_run.returncode) == (message, 128 + number)


@pytest.mark.parametrize(("arguments", "code"), [("<&-", 0), ("-O out.csv >&-", 0), (">&-", 1)])
def test_a_closed_stream_gives_no_traceback(arguments, code):
    line = f"{shlex.join(COMMAND)} clean {arguments}"
    result = subprocess.run(line, shell=True, input="n\n1\n", capture_output=True, text=True)
    assert result.returncode == code
    assert "Traceback" not in result.stderr


def test_a_device_is_written_in_place_even_if_it_leads_to_a_file():
    Path("out.jsonl").write_text(jsonl({"old": 1}))
    line = f"{shlex.join(COMMAND)} clean -O /dev/stdout:jsonl >> out.jsonl"
    subprocess.run(line, shell=True, input="n\n1\n", check=True, text=True)
    assert saved("out.jsonl") == [{"old": 1}, {"n": 1}]


def test_a_terminal_gets_a_progress_bar_and_then_the_summary():
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, "clean"], stdin=PIPE, stdout=PIPE, stderr=terminal, env=environment
    ) as run:
        os.close(terminal)
        assert run.communicate(b"n\n1\n")[0] == b'{"n":1}\n'
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert re.search(rb"Reading standard input.*Writing.*1 items? in", shown, re.DOTALL)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"scrapy", "scrapy_tidy.fields", "scrapy_tidy.formats.base", "rich"}),
        (["clean"], {"scrapy", "itemadapter", "rich", "duckdb", "openpyxl", "pyarrow"}),
    ],
)
def test_only_what_is_needed_is_imported(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    log = subprocess.run(command, input="name,n\nMug,1\n", capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("name", main.commands)
def test_every_command_and_option_is_documented(name):
    assert f"## `scrapy-tidy {name}`" in PAGE
    for option in main.commands[name].params:
        if option.param_type_name == "option":
            assert option.help
            assert all(f"`{flag} {option.metavar}`" in PAGE for flag in option.opts), option.opts


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_keys_are_stored_only_with_the_output():
    def clean(text, *arguments):
        command = [*COMMAND, "clean", "-s", "TIDY_DEDUP_STORE=sqlite:///keys.db", *arguments]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    failed = clean('{"n":1}\n', "-O", "/dev/full:jsonl")
    assert (failed.returncode, "No space left" in failed.stderr) == (1, True)
    assert clean('{"n":1}\n').stdout == '{"n":1}\n'
    assert clean('{"n":1}\n{"n":2}\n').stdout == '{"n":2}\n'
