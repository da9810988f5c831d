"""The `pq` commands."""

import json
import re
import subprocess
import sys

import pytest
from dilithium_py.ml_dsa import ML_DSA_44

from pqlab_capture.targets import connect
from pqlab_capture.values import share_inputs, value_sizes
from pqlab_sim import Event, Image, memory_map
from support.server.rng_failures import RNG_FAILURES
from support.zephyr.images import KEMS, SIGNATURES, build
from support.zephyr.terminal import PROMPT, Terminal, plain

WAIT_CYCLES = 12  # for a random word, at 24 MHz


def values(shown):
    return {name: bytes.fromhex(text) for name, text in re.findall(r"^(\w+): (\w+)", shown, re.M)}


def figures(shown):
    return tuple(map(int, re.search(r"(\d+) cycles, (\d+) bytes of stack", shown).groups()))


def test_a_piped_session_in_pqlab_sim(elf):
    script = "".join(f"pq {name} saber\n" for name in ("keygen", "encaps", "decaps"))
    command = [sys.executable, "-m", "pqlab", "sim", elf, "--json"]
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
    shown = plain(json.loads(done.stdout)["uart"].encode())
    assert shown.count("bytes of stack") == 3
    assert "(matches encaps)" in shown


@pytest.mark.parametrize("scheme", ["lightsaber", "saber", "firesaber", "ml-kem-768"])
def test_printed_values_and_figures_are_the_protocols(elf, scheme):
    terminal = Terminal(elf)
    keys = values(terminal.run(f"pq keygen {scheme} --full"))
    sent = values(terminal.run(f"pq encaps {scheme} --full"))
    shown = terminal.run(f"pq decaps {scheme}")
    assert "(matches encaps)" in shown
    device = terminal.connect()
    result = device.run(device.find(scheme, "decaps"), {"sk": keys["sk"], "ct": sent["ct"]})
    assert result.outputs["ss"] == sent["ss"] == values(shown)["ss"]
    assert figures(shown) == (result.cycles, device.stack_bytes())


@pytest.mark.parametrize("name", ["cw308", "disco", "stack"])
@pytest.mark.parametrize("kind", ["", "--masked"])
def test_a_session_of_every_scheme(name, kind):
    terminal = Terminal(build(name).elf)
    for scheme in KEMS:
        made = terminal.run(f"pq keygen {scheme} {kind}")
        if kind and "ntru" in scheme:
            assert f"has no masked {scheme} keygen" in made
            continue
        terminal.run(f"pq encaps {scheme} {kind}")
        for decaps in (f"pq decaps {scheme} {kind}", f"pq decaps {scheme}"):
            assert "(matches encaps)" in terminal.run(decaps)
    for scheme in SIGNATURES:
        terminal.run(f"pq keygen {scheme} {kind}")
        assert (", masked: " in terminal.run(f"pq sign {scheme} hello {kind}")) == bool(kind)
        assert "the signature is valid" in terminal.run(f"pq verify {scheme} hello")
        assert "the signature is NOT VALID" in terminal.run(f"pq verify {scheme} hellO")
        assert int(terminal.run("retval")) < 0


def test_signatures_are_the_standards(terminal):
    keys = values(terminal.run("pq keygen ml-dsa-44 --full"))
    shown = terminal.run('pq sign ml-dsa-44 --deterministic --full --context c -- "-a b"')
    assert values(shown)["sig"] == ML_DSA_44.sign(keys["sk"], b"-a b", b"c", deterministic=True)
    assert "is valid" in terminal.run('pq verify ml-dsa-44 --context c -- "-a b"')
    assert int(terminal.run("retval")) == 0
    assert "NOT VALID" in terminal.run('pq verify ml-dsa-44 -- "-a b"')
    first, second = (values(terminal.run("pq sign ml-dsa-44 --full"))["sig"] for _ in "12")
    assert first != second
    assert ML_DSA_44.verify(keys["pk"], b"", second)
    terminal.run("pq keygen dilithium2")
    assert "takes no such context" in terminal.run("pq sign dilithium2 a --context c")
    assert "run `pq sign dilithium2` first" in terminal.run("pq verify dilithium2 a")


def test_decapsulation_checks_the_kept_key(terminal):
    sk = values(terminal.run("pq keygen ml-kem-512 --full"))["sk"]
    terminal.run("pq encaps ml-kem-512")
    ccm = terminal.machine.read(memory_map.CCM.start, len(memory_map.CCM))
    terminal.machine.write(memory_map.CCM.start + ccm.index(sk) + len(sk) - 64, bytes(32))
    shown = terminal.run("pq decaps ml-kem-512")
    assert "sk fails its check" in shown and "ss:" not in shown


def test_keys_are_fresh_and_outdate_the_ciphertext(terminal):
    first = values(terminal.run("pq keygen saber"))
    terminal.run("pq encaps saber")
    assert values(terminal.run("pq keygen saber"))["pk"] != first["pk"]
    assert "no ct for saber; run `pq encaps saber` first" in terminal.run("pq decaps saber")
    assert "no pk for lightsaber" in terminal.run("pq encaps lightsaber")


def test_bench_selftest_and_a_host_leave_the_keys_alone(terminal):
    terminal.run("pq keygen saber")
    sent = values(terminal.run("pq encaps saber"))
    terminal.run("pq bench saber")
    terminal.run("pq selftest saber")
    terminal.connect().exit()
    assert values(terminal.run("pq decaps saber"))["ss"] == sent["ss"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pq keygen", f"choose from: {' '.join(KEMS + SIGNATURES)}\n"),
        ("pq sign saber", f"choose from: {' '.join(SIGNATURES)}\n"),
        ("pq sign ml-dsa-44 two words", "unexpected 'words'"),
        ("pq sign ml-dsa-44 --context", "unexpected '--context'"),
        ("pq verify ml-dsa-44 --deterministic", "unexpected '--deterministic'"),
        ("pq sign ml-dsa-44", "run `pq keygen ml-dsa-44` first"),
        ("pq keygen keccak", "keygen needs a scheme that has it"),
        ("pq bench kyber", "no scheme 'kyber'"),
        ("pq keygen saber saber", "unexpected 'saber'"),
        ("pq list --full", "unexpected '--full'"),
        ("pq verify ml-dsa-44 --masked", "no masked ml-dsa-44 verify"),
        ("pq encaps saber", "run `pq keygen saber` first"),
        ("pq sing", "no command 'sing'"),
    ],
)
def test_a_mistake_is_named(terminal, command, message):
    assert message in terminal.run(command)
    assert int(terminal.run("retval")) < 0


def test_help(terminal):
    names = re.findall(r"^  (\w+) +:", terminal.run("pq"), re.M)
    assert names == ["list", "keygen", "encaps", "decaps", "sign", "verify", "bench", "selftest"]
    assert "keygen SCHEME [--masked] [--full]" in terminal.run("pq keygen -h")


def test_completion(terminal):
    assert terminal.type("pq k\tf\t--m\t--\t") == "pq keygen firesaber --masked --full "
    assert terminal.type("\x03pq si\tml-dsa-6\t--d\t").endswith("sign ml-dsa-65 --deterministic ")
    assert "keccak" not in terminal.type("\x03pq decaps \t")
    assert "keccak" in terminal.type("\x03pq bench \t")


def test_list_and_bench_follow_the_table(elf, rng):
    terminal = Terminal(elf)
    listed, timed = terminal.rows("pq list"), terminal.rows("pq bench")
    masked = terminal.rows("pq bench saber --masked")
    assert masked == {key: row for key, row in timed.items() if key[0] == "saber" and key[2]}
    device = connect().device
    offered = [o for o in device.operations if o.scheme != "gadget" and not o.is_lab]
    assert set(listed) == set(timed) == {(o.scheme, o.name, o.masked) for o in offered}
    # A check refuses a key of zeros early.
    sk = device.run(device.find("saber", "keygen"), {}, trng_coins=True).outputs["sk"]
    for operation in offered:
        key = operation.scheme, operation.name, operation.masked
        names = [name for name, buffer in operation.buffers.items() if not buffer.is_replay]
        assert [word for word in listed[key] if word != "->"] == names
        if operation.scheme not in ("saber", "keccak"):
            continue  # the others' cycles depend on their keys
        inputs = {name: bytes(b.size) for name, b in operation.buffers.items() if b.is_input}
        if "sk" in value_sizes(operation)[0]:
            inputs |= share_inputs(operation, {"sk": sk}, rng)
        bare = device.run(operation, inputs, trng_coins=True)
        cycles, stack, random_bytes = map(int, timed[key])
        slack = 20 + cycles * 0.0001  # the ports are built apart
        # The CW308's slow core need not wait for its random words.
        assert -slack <= bare.cycles - cycles <= slack + WAIT_CYCLES * random_bytes / 4
        assert stack == pytest.approx(device.stack_bytes(), abs=32)
        assert random_bytes == bare.random_bytes


@pytest.mark.parametrize("name", ["cw308", "disco", "stack"])
def test_selftest_passes(name):
    terminal = Terminal(build(name).elf)
    count = len(terminal.rows("pq list"))
    assert terminal.run("pq selftest").endswith(f"{count + 1} passed, 0 failed, 0 unchecked\n")
    assert int(terminal.run("retval")) == 0


@pytest.mark.parametrize(("command", "ticks"), [("selftest", True), ("bench", False)])
def test_only_a_measurement_locks_the_kernel_out(terminal, command, ticks):
    """With no timer set, the kernel's tick comes every 2^24 cycles."""
    machine = terminal.machine
    machine.uart_write(f"pq {command} ml-dsa-87\r".encode())
    inside, ticked = 0, False
    while machine.run(10_000_000, Event.TRIGGER_ROSE):
        before = machine.read("curr_tick", 8)
        assert machine.run(1_000_000_000, Event.TRIGGER_FELL)
        inside += machine.window[0]
        ticked |= machine.read("curr_tick", 8) != before
    assert inside > 2**24
    assert ticked == ticks


def with_a_wrong_instruction(elf, function, folder):
    """A copy in which the function's first EOR of two registers is an ORR."""
    image = Image(elf)
    symbol = image.function(function)
    code = image.bytes_at(symbol.address, symbol.size)
    at = next(i for i in range(0, len(code), 2) if code[i + 1] == 0xEA and code[i] >> 4 == 8)
    broken = code[:at] + bytes([code[at] ^ 0xC0]) + code[at + 1 :]
    (folder / "broken.elf").write_bytes(elf.read_bytes().replace(code, broken))
    return folder / "broken.elf"


def test_selftest_finds_a_wrong_instruction(tmp_path):
    terminal = Terminal(
        with_a_wrong_instruction(build("disco").elf, "pqlab_keccak_f1600_m4", tmp_path)
    )
    rows = terminal.rows("pq selftest keccak") | terminal.rows("pq selftest saber")
    assert int(terminal.run("retval")) < 0
    assert rows["keccak", "f1600", False] == ["FAILED:", "wrong", "answer"]
    assert rows["saber", "keygen", False][0] == "FAILED:"
    assert rows["keccak", "f1600", True] == ["ok"]


def test_selftest_finds_a_verifier_that_accepts_everything(tmp_path):
    elf = build("cw308").elf
    image = Image(elf)
    symbol = image.function("pqlab_sig_verify")
    code = image.bytes_at(symbol.address, symbol.size)
    lenient = bytes.fromhex("00207047") + code[4:]  # movs r0, #0; bx lr
    (tmp_path / "lenient.elf").write_bytes(elf.read_bytes().replace(code, lenient))
    rows = Terminal(tmp_path / "lenient.elf").rows("pq selftest ml-dsa-44")
    assert rows["ml-dsa-44", "verify", False] == ["FAILED:", "wrong", "verdict"]
    assert rows["ml-dsa-44", "verify-mu", False] == ["ok"]


@pytest.mark.parametrize("kind", RNG_FAILURES)
def test_a_failed_rng_gives_no_key_and_fails_the_selftest(terminal, kind):
    terminal.run("pq keygen saber")
    terminal.machine.fail_rng(kind, after=10)
    shown = terminal.run("pq keygen saber")
    assert RNG_FAILURES[kind][1] in shown
    assert "pk:" not in shown
    assert re.search(
        rf"^rng .* FAILED: .*{RNG_FAILURES[kind][1]}", terminal.run("pq selftest saber"), re.M
    )
    terminal.machine.fail_rng(None)
    terminal.run("pq encaps saber")
    assert terminal.type("pq decaps saber\r").count("(matches encaps)") == 1
    assert terminal.type("\r").endswith(PROMPT)
