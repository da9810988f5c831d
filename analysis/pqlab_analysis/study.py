"""Several campaigns set side by side, with the text that explains them."""

from dataclasses import dataclass

from pqlab_analysis.result import Result


@dataclass(frozen=True)
class Panel:
    """One campaign of a comparison."""

    slug: str
    """Unique in the study; names the panel's files. Letters, digits, `.`, `-` and `_`."""
    label: str
    result: Result
    expected_leak: bool
    note: str = ""
    as_explained: bool = True
    """False if the spikes are not where the study's text says that they should be."""

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the expected one."""
        return self.result.leak == self.expected_leak and self.as_explained


@dataclass(frozen=True)
class Comparison:
    """Two or three campaigns that differ in one thing."""

    title: str
    explanation: list[str]
    panels: list[Panel]


@dataclass(frozen=True)
class Study:
    """A document of comparisons. Each string in a list is a paragraph of plain text."""

    title: str
    introduction: list[str]
    comparisons: list[Comparison]
    closing: list[str]

    @property
    def panels(self) -> list[Panel]:
        """The panels of all comparisons, in order."""
        return [panel for comparison in self.comparisons for panel in comparison.panels]
