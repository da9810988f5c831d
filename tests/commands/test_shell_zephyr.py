"""`pqlab shell` with the Zephyr images. These skip without a west workspace."""

import re
import shutil

import pytest

from doubles import Bench
from pqlab_capture.targets import connect
from support.keyboard import Keyboard
from support.zephyr.builds import west_build

PROMPT = "pqlab:~$ "
SCRIPT = b"pq\npq keygen saber --full\npq encaps saber --full\npq decaps saber --full\n"


@pytest.fixture
def image_for(tmp_path):
    """Gives a copy of a board's image, since another test run may rebuild the original."""
    return lambda board: shutil.copy(west_build(board).elf, tmp_path)


def assert_whole(transcript):
    assert transcript.count(PROMPT) == 5
    assert re.search(r"^ +keygen +: Make a key pair", transcript, re.MULTILINE)
    values = re.findall(r"^(\w\w): ([0-9a-f]+)", transcript, re.MULTILINE)
    sizes = [(name, len(digits) // 2) for name, digits in values]
    assert sizes == [("pk", 992), ("sk", 2304), ("ct", 1088), ("ss", 32), ("ss", 32)]
    # The secret that the long values imply is the printed one, so no digit of them is wrong.
    inputs = {name: bytes.fromhex(digits) for name, digits in values[1:3]}
    device = connect().device
    secret = device.run(device.find("saber", "decaps"), inputs).outputs["ss"].hex()
    assert [digits for _, digits in values[3:]] == [secret, secret]


@pytest.mark.parametrize(
    ("board", "cpu"), [("stm32f4_disco", ()), ("nucleo_l552ze_q", ("--cpu", "cortex-m33"))]
)
def test_a_script_on_the_simulator(script, image_for, board, cpu):
    assert_whole(script(SCRIPT, "--image", image_for(board), *cpu).out)


def test_a_script_through_the_scope(script, image_for):
    image = image_for("cw308_stm32f4")
    with Bench(image=image) as bench:
        assert_whole(script(SCRIPT, "--target", "chipwhisperer").out)
        # Checking the build leaves the board in SimpleSerial.
        assert_whole(script(SCRIPT, "--target", "chipwhisperer", "--image", image).out)
    assert bench.overruns == 0


def test_a_serial_port_that_was_left_in_simpleserial(script, serial_port, image_for):
    port = serial_port(image_for("stm32f4_disco"))
    connect(port).close()
    assert_whole(script(SCRIPT, "--target", port).out)


def test_completion_and_history_on_a_terminal(image_for):
    with Keyboard("--image", image_for("stm32f4_disco")) as keyboard:
        keyboard.until(PROMPT.encode())
        keyboard.type(b"pq keyg\tfi\t\r")
        keyboard.until(b"firesaber keygen")
        keyboard.type(b"\x1b[A\r")
        keyboard.until(b"firesaber keygen")
        keyboard.type(b"\x1d")
        assert keyboard.status() == 0
