"""A short, seeded run of the fuzzer, and bugs planted to show that it finds them."""

import re
import subprocess
from itertools import product
from pathlib import Path

import pytest

from support.fuzz import fuzzer

RUNS = 50_000
RUN_STEP, KEY_STEP = 8, 14  # send_run and send_key, among the steps of harness.c
TRNG_COINS = 2  # masked code refuses the coins of an empty buffer, whose shares are equal

# The file, its sound text, the text with a bug, and what the fuzzer must report.
PLANTED = {
    "request buffer overflows": (
        "frame.c",
        "incoming.length == sizeof incoming.bytes",
        "incoming.length > sizeof incoming.bytes",
        "out of bounds|buffer-overflow",
    ),
    "write overflows inside the arena": (
        "session.c",
        "!fits(offset, from->length, call.bytes[buffer])",
        "!fits(offset, from->length, call.bytes[buffer] + 1)",
        "accepted bytes lie in their buffer",
    ),
    "copy overflows inside the arena": (
        "session.c",
        "from->payload, from->length);",
        "from->payload, from->length | 1);",
        "no other byte of the arena changes",
    ),
    "a repeated piece is hashed again": (
        "message.c",
        "return STATUS_OK; /* the last piece again",
        "absorb(from->payload, from->length); return STATUS_OK; /*",
        "no other byte of the arena changes",
    ),
    "a digest overflows": (
        "message.c",
        "end > stream.context_bytes + stream.digest_bytes",
        "end > stream.context_bytes + stream.digest_bytes + 1",
        "nothing follows a digest",
    ),
    "a short digest is finished": (
        "message.c",
        "stream.digest_received < stream.digest_bytes",
        "stream.digest_received + 1 < stream.digest_bytes",
        "a finished stream is whole",
    ),
    "second status": (
        "frame.c",
        "send_frame(STATUS_FRAME, 1);",
        "for (int i = 0; i <= (status == STATUS_RANGE); i++) { send_frame(STATUS_FRAME, 1); }",
        "nothing follows the status",
    ),
    "CRC unchecked": (
        "frame.c",
        "incoming.crc != 0",
        "false",
        "a broken frame is refused as such",
    ),
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    if reason := fuzzer.missing_tool():
        pytest.skip(reason)
    return fuzzer.compile_all(tmp_path_factory.mktemp("fuzz"))


def run(*command, folder=None):
    """From a shell: libFuzzer limits its peak memory, and a direct child starts with pytest's."""
    command = ["sh", "-c", '"$@"; exit', "sh", *command]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


def fuzz(objects, folder):
    program = fuzzer.link(objects.values(), folder / "fuzzer")
    # Compared values include addresses, which differ between runs whatever the seed.
    return run(program, *fuzzer.OPTIONS, "-use_cmp=0", "-seed=1", f"-runs={RUNS}", folder=folder)


def test_the_server_survives_and_every_handler_is_reached(objects, tmp_path):
    done = fuzz(objects, tmp_path)
    assert done.returncode == 0, done.stderr[-4000:]
    assert f"Done {RUNS} runs" in done.stderr
    assert re.search(r"succeeded: ([1-9]\d*) of \1 commands", done.stderr), done.stderr[-200:]
    assert re.search(r" [1-9]\d* digests", done.stderr), done.stderr[-200:]
    # So short a search may miss an operation, so each also gets an input that runs it.
    count = int(re.search(r"of (\d+) operations", done.stderr)[1])
    inputs = []
    for index, options in product(range(count), (0, TRNG_COINS)):
        inputs.append(tmp_path / f"operation-{index}-{options}")
        inputs[-1].write_bytes(bytes([KEY_STEP, 0, index, RUN_STEP, 0, index, options]))
    done = run(tmp_path / "fuzzer", *inputs)
    assert done.returncode == 0, done.stderr[-4000:]
    assert f"{count} of {count} operations" in done.stderr, done.stderr[-200:]


@pytest.mark.parametrize("bug", PLANTED)
@pytest.mark.slow
def test_a_planted_bug_is_found(objects, tmp_path, bug):
    name, sound, broken, report = PLANTED[bug]
    source = Path(fuzzer.SERVER, name)
    text = (fuzzer.ROOT / source).read_text()
    assert text.count(sound) == 1
    (tmp_path / name).write_text(text.replace(sound, broken))
    planted = fuzzer.compile_source(tmp_path / name, tmp_path / "planted.o", guides=True)
    done = fuzz({**objects, source: planted}, tmp_path)
    assert done.returncode != 0
    assert re.search(report, done.stderr), done.stderr[-4000:]
    (finding,) = tmp_path.glob("crash-*")
    again = run(tmp_path / "fuzzer", finding)
    assert re.search(report, again.stderr)
