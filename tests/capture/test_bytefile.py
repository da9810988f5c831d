"""However a value was saved or typed, it reads the same; anything else is named."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pqlab_capture.bytefile import ByteFile, read_bytes
from pqlab_capture.errors import InputError

VALUE = bytes(range(0, 256, 8))
HEX = VALUE.hex()

FORMS = {
    "raw": VALUE,
    "hex": HEX.encode(),
    "upper case, CRLF": f"{HEX[:20].upper()}\r\n{HEX[20:]}\r\n\r\n".encode(),
    "CR, tabs": f"\t{HEX[:21]}\r{HEX[21:]}\t".encode(),
    "spaces": VALUE.hex(" ").encode(),
    "colons": VALUE.hex(":").encode(),
    "hyphens": VALUE.hex("-").upper().encode(),
    "one prefix": f"0x{HEX}".encode(),
    "C array": ("{" + ", ".join(map(hex, VALUE)) + "};").encode(),
    "C string": ('"' + "".join(f"\\x{byte:02x}" for byte in VALUE) + '"').encode(),
    "no-break spaces": VALUE.hex(" ").replace(" ", "\xa0").encode(),
    "Windows-1252": VALUE.hex(" ").replace(" ", "\xa0").encode("cp1252"),
    "UTF-8 mark": f"{HEX}\n".encode("utf-8-sig"),
    **{code: f"\ufeff{HEX}\r\n".encode(code) for code in ("utf-16-le", "utf-16-be", "utf-32-le")},
    **{f"{code}, no mark": f"{HEX}\r\n".encode(code) for code in ("utf-16-le", "utf-16-be")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_value(tmp_path, form):
    (tmp_path / "v").write_bytes(FORMS[form])
    assert read_bytes(tmp_path / "v", len(VALUE), "it") == VALUE


@given(st.binary(min_size=1, max_size=64), st.sampled_from([b"", b"\xff\xfe", b"\n", b"\0"]))
def test_raw_bytes_are_never_altered(tmp_path_factory, middle, edge):
    value = edge + middle + b"g" + edge
    path = tmp_path_factory.getbasetemp() / "raw"
    path.write_bytes(value)
    assert read_bytes(path, len(value), "it") == value


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (b"", "is empty"),
        (VALUE + b"\n", "holds 33 bytes that are not hex;"),
        (HEX[:-1].encode(), "holds 63 hex digits;"),
        (HEX[:32].encode(), "holds 32 hex digits (16 bytes)"),
        (f"{HEX[:8]}\nO{HEX[9:]}".encode(), "holds 65 bytes that are not hex (line 2 has 'O')"),
    ],
)
def test_a_wrong_file_is_named_with_both_sizes(tmp_path, content, found):
    path = tmp_path / "v"
    path.write_bytes(content)
    with pytest.raises(InputError) as error:
        read_bytes(path, 32, "a seed")
    assert str(error.value).startswith(f"{path} {found}")
    assert str(error.value).endswith("a seed needs 32 raw bytes or 64 hex digits")


@pytest.mark.parametrize("form", ["raw", "spaces"])
def test_what_else_it_would_fit_is_named(tmp_path, form):
    (tmp_path / "v").write_bytes(FORMS[form])
    with pytest.raises(InputError, match=r"would fit a seed or a digest$"):
        ByteFile(tmp_path / "v").value(48, "a key", {"a seed": 32, "a tag": 16, "a digest": 32})


def test_an_endless_or_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="over 16 MB"):
        ByteFile("/dev/zero")
    with pytest.raises(InputError, match=r"cannot read .*absent: No such file"):
        ByteFile(tmp_path / "absent")
