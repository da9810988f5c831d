"""Description files, and the files of values that they name."""

import json

import pytest

import pqlab
from pqlab_capture.described.program import Program, seeded
from pqlab_sim import Image

GOOD = 'elf = "foreign.elf"\n# Größe\ncall = "copy( &flat + 0 );"\n[shared.flat]\ninterleave = 4\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_may_be_saved_in_any_usual_way(command, encoding, newline):
    text = command("bench", GOOD.replace("\n", newline).encode(encoding))
    assert "16 bytes in 2 Boolean shares, interleaved by 4 bytes" in text


ERRORS = {
    "": "code.toml: call is missing",
    "call = copy": "code.toml: it is not TOML: Invalid value (at line 2",
    'cal = "copy"': "there is no key 'cal'; did you mean 'call'?",
    'call = "copy(flat"': "call: 'copy(flat' is no call",
    'call = "copy(flat,)"': "call: argument 2 is empty",
    'call = "copy(flatt)"': "has no symbol 'flatt'; did you mean 'flat'?",
    'call = "copy(0x100000000)"': "does not fit a register",
    "call = 1": "call must be a call in quotes",
}
KEYS = {
    'rng = "yes"': "rng must be true or false, not 'yes'",
    "setup = [1]": "setup must be a call in quotes",
    "buffers = { b = 0 }": "buffers.b must be a number from 1",
    "buffers = { b = 200000 }": "buffers.b: the buffers do not fit",
    "buffers = { flat = 4 }": "buffers.flat: the ELF has that symbol",
    'expect = "absent.py:f"': "expect: cannot read",
    'expect = "foreign.elf"': "names no function; write FILE.py:FUNCTION",
    "[shared]\nbits = 8": "shared.bits: it is no table",
    "[shared.flat]\nrng = true": "shared.flat: there is no key 'rng'; move it above",
    "[shared.flat]\ninterleaved = 4": "shared.flat: there is no key 'interleaved'; did you mean",
    "[shared.flat]\ninterleave = true": "shared.flat: interleave must be a number",
    "[shared.flat]\ninterleave = 3": "interleave = 3 must be the bytes of whole elements",
    "[shared.flat]\nshares = 3": "32 bytes, so it cannot be 3 shares",
    "[shared.flat]\nshares = 1": "two or more shares goes under shared",
    "[shared.flat]\ncount = 17": "it takes 34 bytes, but 'flat' has only 32",
    "[shared.flat]\nmodulus = 3329": "shared.flat: bits is missing",
    '[shared.flat]\nmodulus = "2^9"\nbits = 8': "modulus 512 does not fit in bits = 8",
    '[shared.flat]\nmodulus = 5\nbits = 8\nsharing = "boolean"': "need a power of two",
    "[shared.flat]\ncount = 3\nbits = 12": "do not fill whole bytes",
    "[shared.flat]\ncount = 8\ninterleave = 4\nstride = 4": "stride = 4 is less than the 8",
    '[shared.x]\nat = ["flat", "flat+2"]\ncount = 4': "overlap",
    '[shared.x]\nat = "flat+32"': "'flat' has only 32 bytes",
    '[shared.x]\nat = "copy"': "not all in RAM",
    "[secret.key]\nshares = 2": "secret.key: shares is not for an array of secret",
    '[public.seed]\nvalue = "0102"': "public.seed.value: it has 2 bytes, but the array takes 4",
    '[public.seed]\nvalue = "0g"': "public.seed.value: it is not hex",
    "[public.seed]\nvalue = [1, 2, 3, 256]": "256 is no whole number below 256",
    '[public.seed]\nbits = 16\nmodulus = 7\nvalue = "0100 0900"': "element 1 of 'seed' is 9",
    '[public.seed]\nfile = "absent"': "public.seed.file: cannot read",
    '[public.seed]\nfile = "code.toml"': "'seed' needs 4 raw bytes or 8 hex digits",
    '[public.seed]\none_of = "code.toml"': "each value of 'seed' needs 4 raw bytes",
    "[declassify]\nfile.c = 1": "declassify.file needs a reason",
}
ERRORS |= {f'call = "copy(flat)"\n{keys}': cause for keys, cause in KEYS.items()}


@pytest.mark.parametrize("text", ERRORS, ids=range(len(ERRORS)))
def test_an_error_names_the_key_and_the_cause(command, text):
    assert ERRORS[text] in command("bench", text, status=2)


def test_inputs_and_the_expected_result_come_from_files_beside_the_description(command, tmp_path):
    (tmp_path / "key.hex").write_text("00 " * 15 + "0F\r\n")
    (tmp_path / "guesses.hex").write_text("".join(f"{n:032x}\n" for n in (1, 2, 4)))
    (tmp_path / "check.py").write_text(
        "def differs(given):\n"
        "    assert given['guess'][-1] in (1, 2, 4)\n"
        "    return {'return': given['key'][-1] ^ given['guess'][-1]}\n"
    )
    text = (
        'call = "differs"\nexpect = "check.py:differs"\n'
        'public.key.file = "key.hex"\npublic.guess.one_of = "guesses.hex"'
    )
    (row,) = json.loads(command("bench", text, "--json"))
    assert row["setup"]["Public 'guess'"].endswith("random among 3 values")
    (tmp_path / "key.hex").write_bytes(bytes([16, *[0] * 15]))
    assert "the return value is not what expect gives" in command("bench", text, status=2)


def test_a_public_input_is_alike_in_both_classes(elf, tmp_path):
    def campaign(name, public):
        description = pqlab.Description(elf, "differs", secret="key", public={"guess": public})
        options = {"model": "power", "store": True, "traces": 200, "scouts": 2, "jobs": 1}
        pqlab.tvla(description=description, out=tmp_path / name, **options)
        kept = pqlab.open_traces(tmp_path / name).fields
        fixed = ~kept["key"].any(axis=1)
        return [{bytes(row) for row in kept["guess"][rows]} for rows in (fixed, ~fixed)]

    assert campaign("fixed", {"value": 7}) == [{b"\7" * 16}] * 2
    assert sum(map(len, campaign("random", {}))) == 200
    values = {bytes([n] * 16) for n in (0, 1, 200)}
    (tmp_path / "values").write_bytes(b"".join(sorted(values)))
    assert campaign("chosen", {"one_of": tmp_path / "values"}) == [values] * 2


def test_a_value_may_hold_pointers(elf):
    image, source = Image(elf), {"bits": 32, "value": ["copy", "flat+4"]}
    description = pqlab.Description(
        elf, "copy(source)", buffers={"source": 8}, public={"source": source}
    )
    program = Program(description, image)
    machine = program.loaded(program.draw(seeded(0), program.fixed))
    words = (image.symbol("copy").address | 1, image.symbol("flat").address + 4)
    assert machine.read(machine.native.register(0), 8) == b"".join(
        w.to_bytes(4, "little") for w in words
    )
