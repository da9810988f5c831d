"""`pqlab snr` and `pqlab cpa` on files, as users have them."""

import json
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest

import pqlab
from pqlab.cli import run
from pqlab_capture.schemes.mlkem.operands import operands
from pqlab_sim import compile_firmware
from support.leaky import KEY, aes_traces, ones

SAMPLES, PLAIN = aes_traces(count=300, parts=4)
HEX = [bytes(row).hex() for row in PLAIN]
QUOTED = [f'"{row.tolist()}"' for row in PLAIN]
ORDER = np.random.default_rng(0).permutation(300)
INDEXED = np.column_stack([np.arange(300), PLAIN])


@pytest.fixture(autouse=True)
def _in_a_folder_with_traces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", SAMPLES)
    np.save("p.npy", PLAIN)


@pytest.fixture
def command(capsys):
    def call(words):
        status = run(shlex.split(words))
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return call


def text(name, lines, encoding="utf-8", end="\n"):
    Path(name).write_bytes((end.join(lines) + end).encode(encoding))


def sheet(name, titles, *columns):
    text(name, [titles, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


def shuffled():
    np.savez("s.npz", traces=SAMPLES[ORDER], id=ORDER)


def in_hdf5():
    with h5py.File("x.h5", "w") as file:
        file["traces"], file["metadata/plaintext"] = SAMPLES, PLAIN


def in_a_sheet():
    rows = (",".join([word, *map(str, row)]) for word, row in zip(HEX, SAMPLES, strict=True))
    text("x.csv", ["plaintext," + ",".join(f"s{n}" for n in range(12)), *rows])


def in_trs():
    np.save("x.plaintext.npy", PLAIN)
    np.save("x.npy", SAMPLES.astype(np.float32))
    pqlab.export("x.npy", "x.trs")


FORMS = {
    "x.npy --inputs p.npy": lambda: None,
    "x.npy": lambda: np.save("x.textin.npy", PLAIN.view(np.int8)),
    "x.npz": lambda: np.savez("x.npz", traces=SAMPLES, Plaintext=PLAIN.astype(float)),
    "x.h5": in_hdf5,
    "x.csv": in_a_sheet,
    "x.trs": in_trs,
    "t.npy --inputs p.npy": lambda: np.save("t.npy", SAMPLES.T),
    "x.npy --inputs t.npy": lambda: np.save("t.npy", PLAIN.T),
    "x.npy --inputs m.npz:b": lambda: np.savez("m.npz", a=PLAIN ^ 1, b=PLAIN),
    "x.npy --inputs 'data[4:]'": lambda: np.save("x.data.npy", np.hstack([PLAIN ^ 1, PLAIN])),
    "x.npy --inputs m.npz": lambda: np.savez("m.npz", textout=PLAIN ^ 1, textin=PLAIN),
    "x.npy --inputs 'p.bin[0:]'": lambda: PLAIN.tofile("p.bin"),
    "x.npy --inputs p.bin --parts 0:4": lambda: np.tile(PLAIN, 4).tofile("p.bin"),
    "x.npy --inputs two.csv": lambda: sheet("two.csv", "Ciphertext,Plaintext", HEX[::-1], HEX),
    "x.npy --inputs 'two.csv:in hex'": lambda: sheet("two.csv", "out,in hex", HEX[::-1], HEX),
    "x.npy --inputs i.csv": lambda: sheet("i.csv", ",pt", range(300), HEX),
    "x.npy --inputs n.csv": lambda: sheet("n.csv", ",0,1,2,3", range(300), *PLAIN.T),
    "x.npy --inputs b.csv": lambda: sheet("b.csv", "b0,b1,b2,b3", *PLAIN.T),
    "x.npy --inputs r.csv": lambda: sheet("r.csv", "ct0,pt0,pt1,pt2,pt3", ORDER, *PLAIN.T),
    "x.npy --inputs o.csv": lambda: sheet("o.csv", "x_3,x_0,x_2,x_1", *PLAIN.T[[3, 0, 2, 1]]),
    "x.npy --inputs q.csv": lambda: sheet(
        "q.csv", "sep=,\nMy capture,,\n,pt,note", range(300), QUOTED, [""] * 300
    ),
    "s.npz --inputs i.csv": lambda: (shuffled(), sheet("i.csv", "id,pt", range(300), HEX)),
    "s.npz --inputs 'i.npy[1:]'": lambda: (shuffled(), np.save("i.npy", INDEXED)),
    "s.npz --inputs i.npz": lambda: (shuffled(), np.savez("i.npz", id=range(300), x=PLAIN)),
    "x.npy --inputs p.txt": lambda: text("p.txt", HEX),
    "x.npy --inputs w.txt": lambda: text("w.txt", ["Plaintext", *HEX, ""], "utf-16", "\r\n"),
    "x.npy --inputs s.txt": lambda: text("s.txt", [bytes(r).hex(" ").upper() for r in PLAIN]),
    "x.npy --inputs c.txt": lambda: text("c.txt", [", ".join(map(hex, r)) for r in PLAIN]),
    "x.npy --inputs d.csv": lambda: np.savetxt("d.csv", PLAIN, "%d", ";", header="in"),
    "x.npy --inputs e.csv": lambda: np.savetxt("e.csv", PLAIN),
}


@pytest.mark.parametrize("words", FORMS)
def test_inputs_in_any_form_give_the_key(command, words):
    FORMS[words]()
    status, result = command(f"cpa {words} --json")
    assert (status, [part["best"] for part in result["parts"]]) == (1, KEY[:4].tolist())


@pytest.mark.parametrize(
    "key", ["2b7e1516", "'0x2B, 0x7E, 0x15, 0x16'", "k.npy", "k.txt", "k.bin", "k.npz", "k.npz:key"]
)
def test_a_key_in_any_form_gives_ranks(command, key):
    np.save("k.npy", KEY)
    np.savez("k.npz", plaintext=PLAIN, key=KEY)
    KEY.tofile("k.bin")
    text("k.txt", [bytes(KEY).hex()], "utf-8-sig")
    _, result = command(f"cpa x.npy --inputs p.npy --key {key} --parts 0,2:4 --json")
    assert [(part["part"], part["rank"]) for part in result["parts"]] == [(0, 1), (2, 1), (3, 1)]
    assert "2b" not in result["command"].lower()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "give --inputs a file"),
        ("--inputs plain", "is no file, and no field"),
        ("--inputs short.npy", "has 299 inputs, but there are 300 traces"),
        ("--inputs wide.npy", "from 0 to 255, but element 0 of trace 0"),
        ("--inputs ragged.txt", "line 300 of ragged.txt has 3 values"),
        ("--inputs indexed.csv", "give --inputs 'indexed.csv[1:]'"),
        ("--inputs shuffled.npy", "give --inputs 'shuffled.npy[1:]'"),
        ("--inputs 'shuffled.npy[1:]'", "has its rows out of order"),
        ("--inputs two.csv", "holds 'one', 'other'; name one, as in two.csv:one"),
        ("--inputs two.csv:pt", "has no array or column 'pt'"),
        ("--inputs p.npy:pt", "has no array or column 'pt'"),
        ("--inputs long.bin", "32 bytes for each of 300 traces"),
        ("--inputs 'p.npy[1:]' --intermediate mlkem-sum", "no ML-KEM ciphertext"),
        ("--inputs p.npy --intermediate mlkem-sum --key 1001,1002", "no ML-KEM decapsulation key"),
        ("--inputs p.npy --key 2b7", "odd number of digits"),
        ("--inputs p.npy --key 2b --parts 1", "have the bytes 0:1"),
        ("--inputs p.npy --key 2b7e --guesses 100", "not among the guesses"),
        ("--inputs p.npy --guesses 1000", "0 to 255"),
        ("--inputs p.npy --guesses 0:999999999999", "2 to 65,536"),
        ("--inputs p.npy --samples 5:99", "--samples asks for"),
        ("--inputs p.npy --group 1", "two classes"),
        ("--inputs p.npy --alpha 2", "alpha must be"),
        ("--inputs p.npy --intermediate des", "choose from aes-sbox"),
        ("--inputs p.npy --intermediate none.py:f", "cannot run none.py"),
        ("--inputs p.npy --intermediate m.py:g", "has no function 'g'"),
        ("--inputs p.npy --intermediate m.py:whole", "a number for each of 1 traces"),
        ("--inputs p.npy --intermediate m.py:broken", "ZeroDivisionError"),
    ],
)
def test_bad_input_is_named(command, words, cause):
    np.save("short.npy", PLAIN[1:])
    np.save("wide.npy", PLAIN + np.int64(256))
    text("ragged.txt", [*HEX[1:], "abcdef"])
    np.savetxt("indexed.csv", INDEXED, "%d", ",")
    np.save("shuffled.npy", INDEXED[ORDER])
    sheet("two.csv", "one,other", HEX, HEX)
    np.tile(PLAIN, (2, 4)).tofile("long.bin")
    text("m.py", ["whole = lambda x, k, p: x", "broken = lambda x, k, p: 1 // 0"])
    status, message = command(f"cpa x.npy {words}")
    assert (status, message.count("\n")) == (2, 1)
    assert cause in message


def test_traces_out_of_order_are_not_paired_with_inputs_that_have_no_index(command):
    shuffled()
    status, message = command("cpa s.npz --inputs p.npy")
    assert (status, "has its rows out of order, by 'id'" in message) == (2, True)


def test_a_list_of_bytes_is_a_row_for_each_trace():
    rows = [bytes(row) for row in PLAIN]
    assert [part.best for part in pqlab.cpa("x.npy", inputs=rows).parts] == KEY[:4].tolist()
    with pytest.raises(pqlab.InputError, match="the rows of --inputs differ in length"):
        pqlab.cpa("x.npy", inputs=[*rows[1:], b"ab"])


def test_a_campaign_that_has_no_plaintexts_says_why(command):
    released = Path(__file__).parents[1] / "capture/campaign/released/power"
    assert "an earlier pqlab stored no inputs" in command(f"cpa '{released}'")[1]
    np.savez("k.npz", traces=SAMPLES, ct=PLAIN, sk=PLAIN)
    assert "add --intermediate mlkem-product" in command("cpa k.npz")[1]


def test_raw_bytes_can_hold_a_key_for_each_trace(command):
    keys = np.random.default_rng(1).integers(0, 256, PLAIN.shape, np.uint8)
    keys.tofile("k.bin")
    np.save("p.npy", PLAIN ^ KEY[:4] ^ keys)
    words = "snr x.npy --inputs p.npy --key k.bin --intermediate aes-sbox --leakage weight --json"
    assert [part["leaking_samples"] for part in command(words)[1]["parts"]] == [1] * 4


def test_a_function_in_a_file_is_the_intermediate(command):
    box = "from pqlab_analysis.attacks.intermediates import aes_sbox"
    text("m.py", [box, "def f(x, k, p):", "    return aes_sbox()[x[:, p] ^ k]"])
    own, built_in = (
        command(f"cpa x.npy --inputs p.npy --parts 1 --json {more}")[1]["parts"][0]
        for more in ("--intermediate m.py:f", "")
    )
    assert (own["best"], own["peak"]) == (0x7E, pytest.approx(built_in["peak"]))


@pytest.mark.parametrize("key_bytes", [1632, 768])
def test_ciphertexts_and_an_encoded_key_are_decoded(command, key_bytes):
    rng = np.random.default_rng(0)
    ciphertexts, key = rng.integers(0, 256, (300, 768), np.uint8), np.zeros(key_bytes, np.uint8)
    key[3:6] = list((1999 | 2731 << 12).to_bytes(3, "little"))
    leak = ones(operands(ciphertexts)[:, 2:4].astype(int) * [1999, 2731])
    np.savez("k.npz", traces=leak + SAMPLES[:, :2], ct=ciphertexts, sk=np.tile(key, (300, 1)))
    status, result = command(
        "cpa k.npz --dataset traces --intermediate mlkem-product --parts 2:4 --json"
    )
    assert status == 1
    assert [(p["best"], p["right"]) for p in result["parts"]] == [(1999, 1999), (2731, 2731)]


MONTGOMERY = """
#include <stdint.h>
int16_t u[2], s[2], product[2];
void multiply(void) {
    for (int i = 0; i < 2; i++) {
        int32_t wide = u[i] * s[i];
        int16_t multiple = (int16_t)(wide * -3327);
        product[i] = (int16_t)((wide - multiple * 3329) >> 16);
    }
}
"""


@pytest.mark.parametrize("one_key", [True, False])
def test_a_key_comes_out_of_a_simulated_montgomery_multiplication(command, one_key):
    Path("own.c").write_text(MONTGOMERY)
    elf, key = compile_firmware([Path("own.c")], Path("own.elf")), [1234, -567]
    array = {"bits": 16, "modulus": 3329, "signed": True}
    secret = {"s": array | {"value": key}}
    description = pqlab.Description(elf, "multiply", secret=secret, public={"u": array})
    options = {"model": "power", "noise": 1, "store": True, "jobs": 1, "out": "own"}
    pqlab.tvla(description=description, traces=3000, **options)
    np.save("k.npy", key)
    words = "cpa own --intermediate mlkem-montgomery --guesses -1664:1665 --jobs 1 --json"
    status, result = command(f"{words} --key {'s' if one_key else 'k.npy --group 1'}")
    assert status == one_key
    assert [part["right"] for part in result["parts"]] == key
    assert [part["candidates"] for part in result["parts"]] == [[k] * one_key for k in key]


@pytest.mark.parametrize(("name", "values"), [("cpa", "peaks.npy"), ("snr", "snr.npy")])
def test_the_status_and_the_words_say_what_was_found(command, name, values):
    np.save("p.npy", PLAIN if name == "cpa" else ones(PLAIN & 3))
    np.save("<b>.npy", SAMPLES if name == "cpa" else SAMPLES + 9 * np.load("p.npy")[:, :1])
    status, printed = command(f"{name} '<b>.npy' --inputs p.npy --out o")
    assert (status, "alpha 1e-05" in printed, len(np.load(f"o/{values}"))) == (1, True, 4)
    assert "<b>" not in Path("o/report.html").read_text()
    status, printed = command(f"{name} x.npy --inputs p.npy --samples 8:")
    assert (status, "No guess stands out" in printed or "No SNR is" in printed) == (0, True)
    status, printed = command(f"{name} x.npy --inputs p.npy --traces :4")
    assert (status, "No verdict" in printed) == (3, True)


def test_a_report_replaces_only_its_own_files(command):
    command("cpa x.npy --inputs p.npy --key 2b --out o")
    assert Path("o/rank.png").exists()
    command("cpa x.npy --inputs p.npy --parts 0 --out o")
    assert not Path("o/rank.png").exists()
    status, message = command("snr x.npy --inputs p.npy --out o")
    assert (status, "which `pqlab cpa` wrote" in message) == (2, True)
