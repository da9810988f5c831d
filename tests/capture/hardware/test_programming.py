"""Programming, with the package's own STM32 programmer talking to the imitated bootloader."""

import subprocess

import pytest

from doubles import Bench, Faults, synchronous_image
from doubles.flash import flash_of
from pqlab_capture.errors import InputError, TargetError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.hardware.errors import ConnectionLost
from pqlab_capture.hardware.identity import image_identity
from pqlab_capture.hardware.programming import program
from pqlab_capture.targets import connect
from support.campaigns.measured import measure, run_command


def objcopy(elf, path, *options):
    subprocess.run(["arm-none-eabi-objcopy", *options, elf, path], check=True)
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The HEX and the ELF of one build."""
    elf = synchronous_image()
    return objcopy(elf, tmp_path_factory.mktemp("hex") / "firmware.hex", "-Oihex"), elf


def test_what_is_programmed_boots(files, capsys):
    with Bench(image=build_firmware()) as bench:
        identity = program(*files)
        assert bench.board.flash.startswith(flash_of(files[1]))
        assert bench.board.machine.cycles < bench.board.clock_hz // 5  # just reset
        assert (bench.board.erases, bench.connections) == (1, 0)
        with connect("chipwhisperer") as target:
            assert target.device.identity == identity != image_identity(build_firmware())
    assert capsys.readouterr().out == ""


def test_an_application_without_an_identity_is_programmed_unconfirmed(files, tmp_path):
    elf, lines = objcopy(files[1], tmp_path / "own.elf", "-Npqlab_build_identity"), []
    with Bench(image=b"") as bench:
        assert program(files[0], elf, report=lines.append) is None
        assert bench.board.flash.startswith(flash_of(files[1]))
        assert bench.board.machine is not None and not bench.board.boot0
        with pytest.raises(InputError, match="no board can be checked against it"):
            connect("chipwhisperer", image=elf)
    assert "identity was not confirmed" in lines[-1]


@pytest.mark.slow
def test_the_scope_gives_the_clock_that_the_image_is_built_for(tmp_path, capsys):
    symbol = "--add-symbol=CONFIG_CLOCK_STM32_HSE_CLOCK=8000000,global"
    elf = objcopy(build_firmware(external_clock_hz=8_000_000), tmp_path / "8mhz.elf", symbol)
    with Bench(image=b"") as bench:
        program(objcopy(elf, tmp_path / "8mhz.hex", "-Oihex"), elf)
        assert bench.board.clock_hz == 8_000_000
        with connect("chipwhisperer", image=elf) as target:
            assert target.require_scope().clock_hz == 8_000_000
        assert measure(tmp_path / "out", image=elf).setup["Clock"].startswith("8,000,000 Hz")
        words = ("check", "--target", "chipwhisperer", "--image", elf, "--traces", 4)
        assert "locked at 8,000,000 Hz" in run_command(capsys, *words)[1]
        assert "built for about 7.4 MHz" in run_command(capsys, *words, "--clock", 7_372_800)[1]


def test_refused_writes_start_the_whole_call_again(files):
    lines = []
    with Bench("husky", image=b"", faults=Faults(refused_write={3, 4})) as bench:
        assert program(*files, report=lines.append) == image_identity(files[1])
    assert sum("failed" in line for line in lines) == 1
    assert bench.board.erases == 2


def test_a_poor_line_gets_a_lower_rate(files):
    lines = []
    with Bench("pro", image=b"") as bench:
        bench.board.max_boot_baud = 57_600
        program(*files, report=lines.append)
    assert "at 38400 baud" in [line for line in lines if "baud" in line][-1]


def test_progress_is_printed_while_the_chip_is_written(files, capsys):
    written = []
    with Bench(image=b"") as bench:
        program(*files, report=lambda line: (print(line), written.append(len(bench.board.flash))))
    lines, size = capsys.readouterr().out.splitlines(), len(flash_of(files[1]))
    for verb in ("Wrote", "Read back"):
        percents = [line.split("(")[1] for line in lines if line.startswith(verb)]
        assert percents == [f"{n}%)" for n in range(10, 101, 10)]
    assert lines[2] == f"Wrote {written[2]:,} of {size:,} bytes (10%)" and len(lines) == 23


def test_no_bootloader(files):
    with Bench() as bench, pytest.raises(TargetError, match=r"does not answer.*SH-.*PDIC") as error:
        bench.board.max_boot_baud = 0
        program(*files)
    assert "\n" not in str(error.value)
    assert bench.connections == 0


@pytest.mark.parametrize(
    ("old", "message"),
    [(build_firmware, "reports the build identity"), (bytes, "firmware does not answer")],
)
@pytest.mark.slow
def test_a_chip_that_only_pretends(files, old, message):
    with Bench(image=old(), faults=Faults(stuck_flash=1.0)), pytest.raises(TargetError) as error:
        program(*files)
    assert message in str(error.value)


def test_another_chip_is_not_erased(files):
    with Bench() as bench, pytest.raises(TargetError, match="ID 0x422"):
        bench.board.chip_id = 0x422
        program(*files)
    assert (bench.board.erases, bench.board.boot0) == (0, False)


def test_an_unplugged_cable(files):
    with Bench() as bench, pytest.raises(ConnectionLost):
        bench.faults.refused_write = lambda _: bench.unplug()
        program(*files)


def test_ctrl_c_is_not_retried(files):
    with Bench() as bench:
        sleep = bench.sleep

        def interrupt_the_erase(seconds):
            if bench.board.erases:
                bench.sleep = sleep
                raise KeyboardInterrupt
            sleep(seconds)

        bench.sleep = interrupt_the_erase
        with pytest.raises(KeyboardInterrupt):
            program(*files)
    assert (bench.board.erases, bench.connections) == (1, 0)


END = b":00000001FF\n"
IN_SRAM = b":020000042000DA\n:0100000000FF\n"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: b"\x7fELF\xff", "not Intel HEX"),
        (lambda text: b"", "not Intel HEX"),
        (lambda text: text[:-13] * (2**24 // len(text) + 2), "too large"),
        (lambda text: END, "holds no data"),
        (lambda text: text[: text.index(b"\n", 5000)], "cut short"),
        (lambda text: text.replace(b":10001000", b":10001100", 1), "damaged"),
        (lambda text: text.replace(b":10001000", b":1000100G", 1), "damaged"),
        (lambda text: IN_SRAM + text, "to 0x20000000"),
        (lambda text: text.split(b"\n", 1)[1], "spans 0x00000000"),
    ],
)
def test_a_bad_file_leaves_the_chip_alone(files, tmp_path, spoil, message):
    path = tmp_path / "bad.hex"
    path.write_bytes(spoil(files[0].read_bytes()))
    with Bench() as bench, pytest.raises(InputError, match=message):
        program(path, files[1])
    assert bench.board.resets == 0


def test_bad_arguments_leave_the_chip_alone(files, tmp_path):
    hex_file, elf = files
    with Bench() as bench:
        for arguments, options, message in (
            ((tmp_path / "absent.hex", elf), {}, "cannot read"),
            ((hex_file, build_firmware()), {}, "does not hold the build identity"),
            (files, {"baud": 230_400}, "choose from 1200 to 115200"),
        ):
            with pytest.raises(InputError, match=message):
                program(*arguments, **options)
    assert bench.board.resets == 0
