"""Tells the kinds of known-answer file apart, and pairs ACVP's questions with their answers."""

import re
from collections.abc import Iterable
from pathlib import Path

from pqlab_capture.checks.known_answers.acvp import read_acvp, with_answers
from pqlab_capture.checks.known_answers.trials import PublishedFile, cases_of
from pqlab_capture.checks.known_answers.vectors import (
    VectorFile,
    expand_folders,
    parse_json,
    read_text,
    read_vectors,
)
from pqlab_capture.checks.known_answers.wycheproof import read_wycheproof
from pqlab_capture.errors import InputError

_PROMPT, _RESULTS = "prompt", "expectedResults"
_PUBLISHED = re.compile(r'"(?:testGroups|vsId)"\s*:')
_WITHOUT_CASES = ("registration", "validation")


def read_files(paths: Iterable[Path]) -> list[VectorFile | PublishedFile]:
    """Read files and folders. Either file of an ACVP pair stands for both."""
    files: list[VectorFile | PublishedFile] = []
    pairs = set()
    for path in expand_folders(paths):
        text = read_text(path) if path.suffix.lower() == ".json" else ""
        if not _PUBLISHED.search(text):
            files.append(read_vectors(path))
        elif _PROMPT not in path.name and _RESULTS not in path.name:
            files.append(_read_whole(path, text))
        elif (prompt := path.with_name(path.name.replace(_RESULTS, _PROMPT))) not in pairs:
            pairs.add(prompt)
            files.append(_read_pair(prompt))
    for file in files:
        if isinstance(file, PublishedFile) and not file.cases and not file.note:
            raise InputError(f"{file.path} has no cases; use the file as it was published")
    return files


def _document(path: Path, text: str) -> dict[str, object]:
    remedy = "use the file as it was published"
    document = parse_json(text, str(path), remedy)
    # An ACVP server sends [{"acvVersion": ...}, the vector set].
    if isinstance(document, list) and len(document) == 2 and _is_version(document[0]):
        document = document[1]
    if not isinstance(document, dict):
        raise InputError(f"{path} is not one vector set of ACVP or Wycheproof; {remedy}")
    return document


def _is_version(header: object) -> bool:
    return isinstance(header, dict) and "acvVersion" in header and "testGroups" not in header


def _read_whole(path: Path, text: str) -> PublishedFile:
    document = _document(path, text)
    if "testGroups" not in document and any(word in path.name for word in _WITHOUT_CASES):
        return PublishedFile(path, [], "holds no cases")
    read = read_acvp if document.keys() & {"vsId", "mode"} else read_wycheproof
    return PublishedFile(path, read(document, cases_of(document, path)))


def _read_pair(path: Path) -> PublishedFile:
    results_path = path.with_name(path.name.replace(_PROMPT, _RESULTS))
    for missing, other in ((path, results_path), (results_path, path)):
        if not missing.exists():
            raise InputError(
                f"{other} is half of an ACVP vector set; "
                f"put {missing.name} beside it, or give internalProjection.json"
            )
    prompt, results = (_document(each, read_text(each)) for each in (path, results_path))
    cases = with_answers(prompt, path, results, results_path)
    return PublishedFile(path, read_acvp(prompt, cases), f"with {results_path.name}")
