"""`pqlab shell` with the small shell of chatty.c, which needs no Zephyr."""

import os

import pytest

from doubles import Bench
from doubles.usb import Usb
from pqlab.commands.terminal import Screen
from pqlab_capture.firmware import build_firmware
from pqlab_capture.targets import connect, open_link
from support.keyboard import Keyboard

PROMPT = "chatty:~$ "
LONG = "a line of many keys, typed far faster than the shell can take them"
SCRIPT = f"one\ncount\n{LONG}\n".encode()
COUNTED = "".join(f"line  {number:03}\n" for number in range(200))
TRANSCRIPT = (
    f"{PROMPT}one\nsaid one\n{PROMPT}count\n{COUNTED}{PROMPT}{LONG}\nsaid {LONG}\n{PROMPT}\n"
)
SCOPE = ("--target", "chipwhisperer")


@pytest.mark.slow
def test_the_firmware_does_lose_input_that_is_not_paced(chatty):
    with open_link(image=chatty) as link:
        link.write(LONG.encode())
        echoed = b"".join(iter(lambda: link.read(0.1), b""))
    assert 0 < len(echoed) < len(LONG)


@pytest.mark.parametrize(
    "text",
    [
        SCRIPT,
        SCRIPT.rstrip(),
        b"\xef\xbb\xbf" + SCRIPT.replace(b"\n", b" \r\n\r\n"),
        SCRIPT.replace(b"\n", b"\r").replace(b"a line", b"a\tline"),
        SCRIPT.decode().replace(" ", "\xa0").encode("utf-16"),
    ],
    ids=["clean", "no last line end", "mark and CRLF", "CR and tab", "UTF-16"],
)
def test_piped_lines_run_one_prompt_at_a_time(chatty, script, text):
    assert script(text, "--image", chatty) == (TRANSCRIPT, "")


def test_a_zero_byte_never_reaches_the_firmware(chatty, script):
    out, err = script(b"one\ntw\0o\nthree\n", "--image", chatty, status=2)
    assert out == f"{PROMPT}one\nsaid one\n{PROMPT}\n"
    assert r"line 2 of the input has '\x00'" in err


def test_a_command_that_never_ends_is_named(chatty, script):
    _, err = script(b"hang\none\n", "--image", chatty, "--timeout", 0.2, status=3)
    assert "no prompt came after 'hang' and 0.2 s of silence; raise --timeout" in err


def test_firmware_without_a_shell_says_what_to_build(script):
    out, err = script(b"help\n", status=2)
    assert not out and "has no shell" in err
    assert "`west build -b stm32f4_disco app` and add --image build/zephyr/zephyr.elf" in err
    with Bench():
        assert "`west flash`" in script(b"help\n", *SCOPE, status=3).err


def test_the_cpu_chooses_the_board_and_must_be_that_of_the_image(chatty, script):
    m33 = ("--cpu", "cortex-m33")
    assert "`west build -b nucleo_l552ze_q app`" in script(b"", *m33, status=2).err
    assert "run it on the Cortex-M4" in script(b"", *m33, "--image", chatty, status=2).err
    assert "needs the Cortex-M simulator" in script(b"", "--cpu", "neon", status=2).err


def test_a_silent_board_is_an_error(script):
    with Bench(image=b"") as bench:
        assert "shows no prompt and speaks no SimpleSerial" in script(b"", *SCOPE, status=3).err
    assert bench.connections == 0


def test_a_terminal_gets_completion_paste_cancel_and_an_exit_key(chatty):
    with Keyboard("--image", chatty) as keyboard:
        assert b"Ctrl-] leaves" in keyboard.until(b"\x1b[1;32m" + PROMPT.encode())
        keyboard.type(b"c\t")
        keyboard.until(b"count")
        keyboard.type(b"\x03")
        assert b"line" not in keyboard.until(PROMPT.encode())
        keyboard.type(f"count\r\n{LONG}\0\r".encode())
        assert keyboard.until(f"said {LONG}\r".encode()).count(b"\x1b[1;33mline") == 200
        keyboard.type(b"hang\rheld back")
        keyboard.until(b"hang\r")
        keyboard.type(b"\x1d")
        assert keyboard.status() == 0


def test_the_terminal_is_restored_after_a_signal(chatty):
    with Keyboard("--image", chatty) as keyboard:
        keyboard.until(PROMPT.encode())
        keyboard.type(b"one\r")
        keyboard.until(b"said one")
        keyboard.process.terminate()
        assert keyboard.status() == 130


@pytest.mark.slow
def test_a_board_on_a_serial_port_is_found_in_any_state(chatty, script, serial_port):
    port = serial_port(chatty)

    def assert_works(*options):
        out, _ = script(b"count\n", "--target", port, *options)
        assert out == f"{PROMPT}count\n{COUNTED}{PROMPT}\n"

    with open_link(port) as link:
        link.write(b"h")  # half of a command that would never end
    assert_works()
    with connect(port) as target:
        target.link.write(b"\x09half")  # and half of a frame
    assert_works()
    assert_works("--image", chatty)
    assert "runs build" in script(b"", "--target", port, "--image", build_firmware(), status=3).err


@pytest.mark.parametrize("old_firmware", [False, True])
def test_nothing_is_lost_in_the_scopes_ring(chatty, script, old_firmware):
    with Bench(image=chatty, old_firmware=old_firmware) as bench:
        assert script(SCRIPT, *SCOPE) == (TRANSCRIPT, "")
    assert bench.overruns == 0


def stall_once(monkeypatch, bench, after_bytes, seconds):
    """Hold the host up between its look at the ring's fill count and its read."""
    real = Usb.readCtrl
    taken = 0

    def read(usb, cmd, value=0, dlen=0):
        nonlocal taken
        if cmd == 0x1A:
            if taken < after_bytes <= taken + dlen:
                bench.sleep(seconds)
            taken += dlen
        return real(usb, cmd, value, dlen)

    monkeypatch.setattr(Usb, "readCtrl", read)


@pytest.mark.parametrize(
    ("old_firmware", "seconds", "lost"),
    [(False, 0.006, False), (True, 0.006, True), (False, 0.01, True), (False, 1, True)],
    ids=["short", "short, for a small ring", "long", "so long that the prompt is lost"],
)
def test_a_stall_that_overflows_the_ring_is_told(
    chatty, script, monkeypatch, old_firmware, seconds, lost
):
    with Bench(image=chatty, old_firmware=old_firmware) as bench:
        stall_once(monkeypatch, bench, 1000, seconds)
        out, err = script(SCRIPT, *SCOPE, status=3 if lost else 0)
    assert (bench.overruns > 0, out != TRANSCRIPT) == (lost, lost)
    assert err.count("output may be missing here") == lost
    assert out.endswith(f"said {LONG}\n{PROMPT}\n")


def test_a_reader_that_is_not_reading_holds_nothing_up():
    ours, theirs = os.pipe()
    pieces = [b"\x1b[1", b";33m" + b"x" * 999, b"\x1b", b"[m\r\n"] * 200  # more than a pipe holds
    with os.fdopen(ours, "rb") as reader, os.fdopen(theirs, "wb"), Screen(theirs, theirs) as screen:
        for piece in pieces:
            screen.show(piece)
        assert reader.read(200_000) == (b"x" * 999 + b"\n") * 200
