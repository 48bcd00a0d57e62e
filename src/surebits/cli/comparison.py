"""How well two columns of labels agree."""

from dataclasses import dataclass, replace
from typing import Any

import surebits as sb
from surebits.counting.cells import count_cells
from surebits.ranking.result import Breakdown, breakdown
from surebits.report.figures import Split, split
from surebits.results import Result
from surebits.schema.readings import Reading
from surebits.support.messages import find_name, plural, quoted
from surebits.table.dataset import open_dataset
from surebits.table.gather import coded_table, plain_coders
from surebits.table.scan import scan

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
    options["categorical"] = True
    dataset = open_dataset(data, **options)
    names = [find_name(name, dataset.columns) for name in (first, second)]
    dataset = replace(dataset, columns=list(dict.fromkeys(names)))
    survey = scan(dataset, keep_codes=True)
    table = coded_table(dataset, survey, plain_coders(survey, "auto"))
    a, b = ({column.name: column for column in table.columns}[name] for name in names)
    counts = mass = weights = None
    if (layers := table.row_weights.layers) is not None:
        counts = mass = layers[0]
        if len(layers) > 1:
            mass, weights = layers[1], layers[1] / counts

    test = sb.independence_test(a.codes, b.codes, counts=counts, weights=weights)
    entropies = [sb.entropy(column.codes, counts=mass) for column in (a, b)]
    nmi = sb.clustering.normalized_mutual_info_score(a.codes, b.codes, sample_weight=mass)
    if weights is None or nmi in (0, 1):
        ami = sb.clustering.adjusted_mutual_info_score(a.codes, b.codes, sample_weight=counts)
    else:  # the clustering scores take counts only
        ami = test.score / (sum(entropies) / 2 - test.chance)
    cells = count_cells(a.as_codes(), b.as_codes(), table.row_weights)
    return Comparison(
        a.name,
        b.name,
        table.rows,
        (*table.notes, *test.notes),
        (ami, nmi, test.bits, test.chance, *entropies, test.p_value),
        breakdown(Reading(a.coder, cells), Reading(b.coder, cells)),
    )
