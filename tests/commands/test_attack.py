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
from support.leaky import KEY, aes_traces, ones

SAMPLES, PLAIN = aes_traces(count=300, parts=4)
HEX = [bytes(row).hex() for row in PLAIN]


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
    "x.npy --inputs p.bin": lambda: PLAIN.tofile("p.bin"),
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


@pytest.mark.parametrize("key", ["2b7e1516", "'0x2B, 0x7E, 0x15, 0x16'", "k.npy", "k.txt", "k.bin"])
def test_a_key_in_any_form_gives_ranks(command, key):
    np.save("k.npy", KEY)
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
    np.savetxt("indexed.csv", np.column_stack([np.arange(300), PLAIN]), "%d", ",")
    text("m.py", ["whole = lambda x, k, p: x", "broken = lambda x, k, p: 1 // 0"])
    status, message = command(f"cpa x.npy {words}")
    assert (status, message.count("\n")) == (2, 1)
    assert cause in message


def test_a_function_in_a_file_is_the_intermediate(command):
    box = "from pqlab_analysis.attacks.intermediates import aes_sbox"
    text("m.py", [box, "def f(x, k, p):", "    return aes_sbox()[x[:, p] ^ k]"])
    own, built_in = (
        command(f"cpa x.npy --inputs p.npy --parts 1 --json {more}")[1]["parts"][0]
        for more in ("--intermediate m.py:f", "")
    )
    assert (own["best"], own["peak"]) == (0x7E, pytest.approx(built_in["peak"]))


def test_ciphertexts_and_an_encoded_key_are_decoded(command):
    rng = np.random.default_rng(0)
    ciphertexts, key = rng.integers(0, 256, (300, 768), np.uint8), np.zeros(1632, np.uint8)
    key[3:6] = list((1999 | 2731 << 12).to_bytes(3, "little"))
    leak = ones(operands(ciphertexts)[:, 2:4].astype(int) * [1999, 2731])
    np.savez("k.npz", traces=leak + SAMPLES[:, :2], ct=ciphertexts, sk=np.tile(key, (300, 1)))
    status, result = command(
        "cpa k.npz --dataset traces --intermediate mlkem-product --parts 2:4 --json"
    )
    assert status == 1
    assert [(p["best"], p["right"]) for p in result["parts"]] == [(1999, 1999), (2731, 2731)]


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
