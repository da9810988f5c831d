"""Reads the ML-KEM and ML-DSA vector sets of NIST's ACVP."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from pqlab_capture.checks.known_answers.trials import (
    SCHEMES,
    Job,
    Trial,
    Unsupported,
    cases_of,
    present,
    values,
)
from pqlab_capture.checks.known_answers.vectors import Case
from pqlab_capture.device import Message
from pqlab_capture.device.prehash import PREHASHES
from pqlab_capture.errors import InputError

Document = Mapping[str, object]


def read_acvp(document: Document, cases: Iterable[Case]) -> list[Trial | Unsupported]:
    """`cases` have both the questions and the answers."""
    kind = f"{document.get('algorithm')} {document.get('mode', '')}".strip()
    if (read := _MODES.get(" ".join(kind.lower().split()))) is None:
        return [Unsupported(f"pqlab runs no ACVP tests of {kind}") for _ in cases]
    return [read(case) for case in cases]


def with_answers(prompt: Document, path: Path, results: Document, results_path: Path) -> list[Case]:
    """Join the cases of a prompt.json and of its expectedResults.json."""
    remedy = "take both files from the same vector set"
    for key in ("vsId", "algorithm", "mode", "revision"):
        if results.get(key, prompt.get(key)) != prompt.get(key):
            raise InputError(f"{path} and {results_path} differ in {key!r}; {remedy}")
    questions, answers = _by_name(prompt, path), _by_name(results, results_path)
    if lone := questions.keys() ^ answers.keys():
        raise InputError(f"only one of {path} and {results_path} has {min(lone)}; {remedy}")
    return [
        replace(case, fields={**case.fields, **answers[name].fields})
        for name, case in questions.items()
    ]


def _by_name(document: Document, path: Path) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for case in cases_of(document, path):
        if cases.setdefault(case.name, case) is not case:
            raise InputError(f"{path} has {case.name} twice; give each test its own number")
    return cases


def _scheme(case: Case) -> str:
    return case.word("parameterSet", SCHEMES)


def _kem_seed(case: Case) -> dict[str, bytes]:
    return {"seed": case.value("d") + case.value("z")}


def _has_seed(case: Case) -> bool:
    return case.has("keyFormat") and case.word("keyFormat", ("seed", "expanded")) == "seed"


def _kem_keygen(case: Case) -> Trial:
    return Trial(case, _scheme(case), "keygen", _kem_seed(case), values(case, pk="ek", sk="dk"))


def _encap_decap(case: Case) -> Trial | Unsupported:
    scheme, function = _scheme(case), case.text("function")
    if function == "encapsulation":
        inputs = values(case, pk="ek", coins="m")
        return Trial(case, scheme, "encaps", inputs, values(case, ct="c", ss="k"))
    if function == "decapsulation":
        inputs, expected = values(case, ct="c"), values(case, ss="k")
        if not _has_seed(case):
            return Trial(case, scheme, "decaps", inputs | values(case, sk="dk"), expected)
        expected |= present(case, pk="ek", sk="dk")
        return Trial(case, scheme, "decaps", inputs | _kem_seed(case), expected)
    if function not in _KEY_CHECKS:
        return Unsupported(f"pqlab does not know the ACVP function {function!r}")
    job, key = _KEY_CHECKS[function]
    return Trial(case, scheme, job, values(case, **key), valid=case.truth("testPassed"))


def _sig_keygen(case: Case) -> Trial:
    keys = values(case, pk="pk", sk="sk")
    return Trial(case, _scheme(case), "keygen", values(case, seed="seed"), keys)


def _subject(case: Case) -> tuple[dict[str, bytes], Message | None]:
    """Either mu or a message. The first vector sets name no interface, and use the internal one."""
    interfaces = ("internal", "external")
    if case.has("signatureInterface") and case.word("signatureInterface", interfaces) == "external":
        context = case.value("context") if case.has("context") else b""
        if case.word("preHash", ("pure", "prehash")) == "pure":
            return {}, Message(case.value("message"), context)
        prehash = case.word("hashAlg", [name.lower() for name in PREHASHES]).upper()
        # ACVP pairs every hash with every set, however short its digest.
        return {}, Message(case.value("message"), context, prehash=prehash, weaker=True)
    if case.has("externalMu") and case.truth("externalMu"):
        return values(case, mu="mu"), None
    return {}, Message(case.value("message"), internal=True)


def _sig_gen(case: Case) -> Trial:
    inputs, message = _subject(case)
    expected = values(case, sig="signature")
    if _has_seed(case):
        inputs |= values(case, seed="seed")
        expected |= present(case, pk="pk", sk="sk")
    else:
        inputs |= values(case, sk="sk")
    if not case.truth("deterministic"):
        inputs |= values(case, coins="rnd")
    return Trial(case, _scheme(case), "sign", inputs, expected, message=message)


def _sig_ver(case: Case) -> Trial:
    inputs, message = _subject(case)
    inputs |= values(case, pk="pk", sig="signature")
    return Trial(case, _scheme(case), "verify", inputs, {}, case.truth("testPassed"), message)


_KEY_CHECKS: dict[str, tuple[Job, dict[str, str]]] = {
    "encapsulationKeyCheck": ("check-pk", {"pk": "ek"}),
    "decapsulationKeyCheck": ("check-sk", {"sk": "dk"}),
}
_MODES: dict[str, Callable[[Case], Trial | Unsupported]] = {
    "ml-kem keygen": _kem_keygen,
    "ml-kem encapdecap": _encap_decap,
    "ml-dsa keygen": _sig_keygen,
    "ml-dsa siggen": _sig_gen,
    "ml-dsa sigver": _sig_ver,
}
