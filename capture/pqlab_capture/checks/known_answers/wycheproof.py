"""Reads the ML-KEM and ML-DSA files of Project Wycheproof."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pqlab_capture.checks.known_answers.trials import (
    SCHEMES,
    Job,
    Trial,
    Unsupported,
    present,
    values,
)
from pqlab_capture.checks.known_answers.vectors import Case
from pqlab_capture.device import Message

_RESULTS = {"valid": True, "invalid": False, "acceptable": None}
# By a group's type: the job, and the fields of its inputs and of its outputs.
_KEM_TYPES: dict[str, tuple[Job, dict[str, str], dict[str, str]]] = {
    "MLKEMKeyGen": ("keygen", {"seed": "seed"}, {"pk": "ek", "sk": "dk"}),
    "MLKEMEncapsTest": ("encaps", {"pk": "ek", "coins": "m"}, {"ct": "c", "ss": "K"}),
    "MLKEMTest": ("decaps", {"seed": "seed", "ct": "c"}, {"pk": "ek", "ss": "K"}),
    "MLKEMDecapsValidationTest": ("decaps", {"sk": "dk", "ct": "c"}, {"ss": "K"}),
}


def read_wycheproof(
    document: Mapping[str, object], cases: Iterable[Case]
) -> list[Trial | Unsupported]:
    """A file of another algorithm has only cases that are `Unsupported`."""
    return [_trial(case, document.get("algorithm")) for case in cases]


def _trial(case: Case, algorithm: object) -> Trial | Unsupported:
    kind = case.text("type")
    if kind not in (*_KEM_TYPES, "MlDsaSign", "MlDsaVerify"):
        return Unsupported(f"pqlab runs no Wycheproof tests of the type {kind}")
    valid = _RESULTS[case.word("result", _RESULTS)]
    if kind in _KEM_TYPES:
        job, given, wanted = _KEM_TYPES[kind]
        expected = {} if valid is False else values(case, **wanted)
        scheme = case.word("parameterSet", SCHEMES)
        return Trial(case, scheme, job, values(case, **given), expected, valid)
    scheme = replace(case, fields={"algorithm": algorithm}).word("algorithm", SCHEMES)
    if case.has("msg") or not case.has("mu"):
        message = Message(case.value("msg"), case.value("ctx") if case.has("ctx") else b"")
        inputs, expected = {}, present(case, mu="mu")
    else:
        message, inputs, expected = None, values(case, mu="mu"), {}
    if kind == "MlDsaVerify":
        inputs |= values(case, pk="publicKey", sig="sig")
        return Trial(case, scheme, "verify", inputs, expected, valid, message)
    if case.has("privateSeed"):
        inputs |= values(case, seed="privateSeed")
        expected |= present(case, pk="publicKey")
    else:
        inputs |= values(case, sk="privateKey")
    inputs |= present(case, coins="rnd")
    expected |= values(case, sig="sig")
    return Trial(case, scheme, "sign", inputs, expected, valid, message)
