"""How well two columns of labels agree."""

from dataclasses import dataclass, replace
from typing import Any

from surebits.clustering import agreement
from surebits.ranking.tables import Breakdown, States, breakdown
from surebits.report.figures import Split, split
from surebits.results import Result
from surebits.stats.information import assess
from surebits.stats.significance import p_value
from surebits.support.messages import plural, quoted
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table

_MEANINGS = {
    "ami": "adjusted for chance: 1 if alike, 0 if unrelated",
    "nmi": "normalized, with nothing taken off",
    "mi": "mutual information, in bits a row",
    "chance": "the part of it that shuffles give",
    "entropy_a": "bits a row in the first column",
    "entropy_b": "bits a row in the second column",
    "p_value": "how often unrelated labels agree as well",
}


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """AMI and NMI divide by the mean of the two entropies, as scikit-learn's do."""

    column: str
    target: str
    row_count: float
    notes: tuple[str, ...]
    _values: tuple[float, ...]
    _breakdown: Breakdown

    @property
    def title(self) -> str:
        pair = f"{quoted(self.column)} and {quoted(self.target)}"
        return f"How well {pair} agree ({plural(self.row_count, 'row')})"

    def to_dict(self) -> dict[str, list[Any]]:
        return {"name": [*_MEANINGS], "value": [*self._values], "meaning": [*_MEANINGS.values()]}

    def _figure(self, top: int | None = None) -> Split:
        return split(self.column, self.target, *self._breakdown)


def compare_columns(data: Any, first: str, second: str, **options: Any) -> Comparison:
    """Each value is a label, and so is missing."""
    options.update(categorical=True, numeric=())
    dataset = open_dataset(data, **options).only([first, second])
    names = dataset.columns
    survey = scan(replace(dataset, columns=list(dict.fromkeys(names))), keep_codes=True)
    readings = {name: field.plain.in_order() for name, field in survey.fields.items()}
    table, (a, b) = read_table(survey, list(readings.values())), map(readings.__getitem__, names)
    cells = table.crosstab(a, b)
    found = assess(cells, "chance")
    shares = (agreement(cells, correction, "arithmetic") for correction in ("chance", "none"))
    figures = (
        *shares,
        found.raw,
        found.chance,
        found.x_entropy,
        found.y_entropy,
        p_value(cells, found),
    )
    return Comparison(
        a.name,
        b.name,
        survey.rows,
        tuple(survey.notes),
        figures,
        breakdown(cells, States(a.coder), States(b.coder)),
    )
