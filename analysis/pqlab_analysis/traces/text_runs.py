"""Which runs of numbered names in a header, such as s0, s1, ..., are samples."""

import re
from collections.abc import Callable
from pathlib import Path

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.naming import class_of, listed
from pqlab_analysis.traces.text_numbers import is_number

SAMPLE_STEMS = ("s", "sample", "samples", "point")

_STEM = re.compile(r"(\D*?)[-+._ =]*\d")
_BYTE = re.compile(r"1?\d?\d|2[0-5]\d|(0x)?[0-9a-f]{2}", re.IGNORECASE)
_WHOLE = re.compile(r"[-+]?\d+([.,]0*)?")
_LONGEST_VALUE, _LONGEST_POLYNOMIAL = 64, 256  # columns


def stem_of(name: str) -> str | None:
    """What precedes the number in a name such as s7, or None if it has no number."""
    return match[1].lower() if (match := _STEM.match(name)) else None


class Runs:
    """The columns of each stem. `cells` gives the first cells of a column."""

    def __init__(
        self,
        path: Path,
        names: list[str],
        stems: list[str | None],
        cells: Callable[[int], list[str]],
    ) -> None:
        self._path, self._names, self._cells = path, names, cells
        self._columns: dict[str, list[int]] = {}
        self._doubtful: list[str] = []
        for column, stem in enumerate(stems[: len(names)]):
            if stem is not None:
                self._columns.setdefault(stem, []).append(column)

    def named(self, choice: str) -> list[str]:
        """The stems of a choice such as em#,power#."""
        stems = [stem_of(word.strip().replace("#", "0")) for word in choice.split(",")]
        if not all(stem in self._columns for stem in stems):
            runs = listed([f"{stem}#" for stem in self._columns])
            remedy = f", or choose from {runs}" if runs else ""
            raise InputError(f"{self._path} has no columns {choice!r}; leave out --dataset{remedy}")
        return [stem for stem in stems if stem is not None]

    def _all(self, stem: str, test: Callable[[str], object]) -> bool:
        return all(test(cell) for column in self._columns[stem] for cell in self._cells(column))

    def _numbers_on(self, first: str, second: str) -> bool:
        """Whether the numbers of one run go on where those of the other end."""
        ends = self._columns[first][-1], self._columns[second][0]
        last, following = (int(re.findall(r"\d{1,18}", self._names[n])[0]) for n in ends)
        return following == last + 1

    def _are_samples(self, stem: str, main: str, whole: bool) -> bool | None:
        """Of a run beside the longest, whose numbers may be `whole`. None if it may be either."""
        count, most = len(self._columns[stem]), len(self._columns[main])
        if count == 1 or not any(map(is_number, self._cells(self._columns[stem][0]))):
            return False
        if stem in SAMPLE_STEMS and whole and most <= _LONGEST_POLYNOMIAL:
            return None  # The longest run may be the metadata.
        few = count <= min(_LONGEST_VALUE, most - 1)
        if few and self._all(stem, _BYTE.fullmatch):
            return False
        pairs = (stem, main), (main, stem)
        if class_of(stem) is not None or any(self._numbers_on(*pair) for pair in pairs):
            return True
        ours, says_so = self._all(stem, _WHOLE.fullmatch), main in (*SAMPLE_STEMS, "")
        if few and ours and (says_so or not whole):
            return False
        return True if count == most and ours == whole and not says_so else None

    def beside(self, main: str | None) -> list[str]:
        """The stems that are samples or may be, given the longest run."""
        if main not in self._columns or main is None:
            return []
        others = [stem for stem in self._columns if stem != main]
        whole = bool(others) and self._all(main, _WHOLE.fullmatch)
        found = {stem: self._are_samples(stem, main, whole) for stem in others}
        if doubtful := [stem for stem in others if found[stem] is None]:
            self._doubtful = [main, *doubtful]
        return [main, *(stem for stem in others if found[stem] is not False)]

    def refuse_doubt(self) -> None:
        """Metadata among the samples would feign a leak, and samples left out would hide one."""
        if runs := [f"{stem}#" for stem in self._doubtful]:
            raise InputError(
                f"{self._path} has the columns {listed(runs)}, of which some may be metadata; name "
                f"the samples with --dataset, as in {runs[0]!r} or {','.join(runs[:2])!r}"
            )
