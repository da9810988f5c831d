import pytest

from pqlab_capture.checks.known_answers.vectors import expand_folders, read_vectors
from pqlab_capture.errors import InputError

CLEAN = '{"id": "a", "pk": "00ab", "coins": ["c0", "", "de"]}\n{"pk": "ff10", "coins": "beef"}\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", " \n\t\n\n").encode(),
        CLEAN.replace("\n", "\n\ufeff").encode(),
        ("\n" + CLEAN.rstrip()).encode(),
        CLEAN.replace("00ab", "00AB").replace("beef", "0xBE EF").encode(),
        CLEAN.replace('"a"', '"caf\xe9"').encode("cp1252"),
        CLEAN.replace('"a"', '"a\u2028b"').encode(),
    ],
    ids=lambda saved: "",
)
def test_however_it_was_saved(tmp_path, saved):
    path = tmp_path / "saber.encaps.jsonl"
    path.write_bytes(saved)
    values = [(case.value("pk", 2), case.value("coins", 2)) for case in read_vectors(path).cases]
    assert values == [(b"\x00\xab", b"\xc0\xde"), (b"\xff\x10", b"\xbe\xef")]


@pytest.mark.parametrize("name", ["ml-kem-768.encaps.jsonl", "ML-KEM-768.Encaps (1).JSONL"])
def test_the_name_gives_scheme_and_operation(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    file = read_vectors(tmp_path / name)
    assert (file.scheme, file.operation) == ("ml-kem-768", "encaps")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"pk": "00', "not JSON"),
        ('["00ab"]', "not a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"pk": "00ab", "pk": "00ac"}', "'pk' has two values"),
        ('{"sk": "00ab"}', "the field 'pk' is missing"),
        ('{"pk": "00a"}', "'pk' is not hex"),
        ('{"pk": "00ag"}', "'pk' is not hex"),
        ('{"pk": ' + "12" * 5000 + "}", "'pk' is not hex"),
        ('{"pk": "00"}', "'pk' has 1 bytes, not 2"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_line_is_named(tmp_path, line, cause):
    path = tmp_path / "saber.encaps.jsonl"
    path.write_bytes(f"{CLEAN}\n{line}\n".replace("\n", "\r\n").encode())
    with pytest.raises(InputError, match=rf"saber\.encaps\.jsonl:4: {cause}"):
        for case in read_vectors(path).cases:
            case.value("pk", 2)


def test_files_that_hold_no_cases(tmp_path):
    with pytest.raises(InputError, match=r"has no \.jsonl files"):
        expand_folders([tmp_path])
    (tmp_path / "saber.keygen.jsonl").write_text("\n")
    (tmp_path / "vectors.jsonl").write_text(CLEAN)
    for name, cause in [
        ("saber.keygen.jsonl", "has no cases"),
        ("vectors.jsonl", "no scheme and operation"),
        ("saber.decaps.jsonl", "cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_vectors(tmp_path / name)
