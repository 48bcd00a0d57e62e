"""The commands. Each calls the library, and its docstring is its help."""

import csv
from functools import cache, partial
from typing import Annotated, Any, Literal

from cyclopts import App, Group, Parameter

import surebits as sb
from surebits import example as synthetic
from surebits.cli.options import (
    PLAIN_OUTPUT,
    PLAIN_READING,
    Alpha,
    Bins,
    Correction,
    Count,
    Fdr,
    Files,
    Given,
    GroupedBy,
    Level,
    OrderedBy,
    Output,
    Reading,
    Target,
)
from surebits.cli.running import check_destinations, run
from surebits.support.output import whole_file

app = App(
    "surebits",
    sb.__doc__,
    version=lambda: sb.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
    group_parameters=Group("Options", sort_key=0),
    group_arguments=Group("Arguments", sort_key=-1),
)


def _one_or_more(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


@app.command(sort_key=1)
def rank(
    files: Files,
    /,
    *,
    target: Target,
    given: Given = None,
    correction: Correction = "chance",
    alpha: Alpha = None,
    fdr: Fdr = False,
    grouped_by: GroupedBy = None,
    ordered_by: OrderedBy = None,
    bins: Bins = None,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Rank columns by what they tell about a target, beyond chance."""
    options = reading.keywords(
        given=given,
        correction=correction,
        alpha=alpha,
        fdr=fdr,
        bins=bins,
        grouped_by=grouped_by,
        ordered_by=ordered_by,
    )
    run(lambda: sb.rank_columns(files, _one_or_more(target), **options), files, output)


@app.command(sort_key=2)
def select(
    files: Files,
    /,
    *,
    target: Target,
    k: Annotated[Count, Parameter(alias="-k")] = None,
    method: Literal["forward", "cmim", "jmi", "mrmr"] = "forward",
    required: Annotated[list[str] | None, Parameter(metavar="COLUMN")] = None,
    alpha: Annotated[float | None, Parameter(metavar="LEVEL")] = None,
    grouped_by: GroupedBy = None,
    ordered_by: OrderedBy = None,
    bins: Bins = None,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Pick the few columns that together tell the most about a target.

    Args:
        k: How many to pick; by default, all that are likely to help.
        method: How a column is weighed against the earlier picks.
        required: Keep this column, and add to it. Repeatable.
        alpha: Keep only sure picks, at this chance of a false one, such as 0.05.
    """
    options = reading.keywords(
        k=k,
        method=method,
        required=required,
        alpha=alpha,
        bins=bins,
        grouped_by=grouped_by,
        ordered_by=ordered_by,
    )
    run(lambda: sb.select_columns(files, _one_or_more(target), **options), files, output)


@app.command(sort_key=2.5)
def pairs(
    files: Files,
    /,
    *,
    target: Target,
    top_k: Count = None,
    alpha: Alpha = None,
    bins: Bins = None,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Find pairs of columns that tell more about a target together than apart.

    Every pair is screened, of at most 50,000 columns.

    Args:
        top_k: How many pairs to keep; by default 100.
    """
    options = reading.keywords(top_k=top_k, alpha=alpha, bins=bins)
    run(lambda: sb.rank_pairs(files, _one_or_more(target), **options), files, output)


@app.command(sort_key=3)
def tokens(
    files: Files,
    /,
    *,
    text: Annotated[str, Parameter(metavar="COLUMN")],
    target: Target,
    top_k: Count = None,
    min_count: Count = None,
    correction: Correction = "chance",
    alpha: Level = None,
    fdr: Fdr = False,
    bins: Bins = None,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Rank the words of a text column by what they tell about a target.

    Args:
        text: The column that holds the documents.
        top_k: Keep only so many of the best.
        min_count: Leave out words that are in fewer documents than this.
    """
    options = reading.keywords(
        top_k=top_k, min_count=min_count, correction=correction, alpha=alpha, fdr=fdr, bins=bins
    )
    run(lambda: sb.rank_tokens(files, _one_or_more(target), text=text, **options), files, output)


@app.command(sort_key=4)
def matrix(
    files: Files,
    /,
    *,
    correction: Correction = "chance",
    alpha: Level = None,
    fdr: Fdr = False,
    bins: Bins = None,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Measure what every two columns tell about each other."""
    options = reading.keywords(correction=correction, alpha=alpha, fdr=fdr, bins=bins)
    run(lambda: sb.dependence_matrix(files, **options), files, output)


_Arcs = Annotated[list[tuple[str, str]] | None, Parameter(metavar="FROM TO")]


@app.command(sort_key=5)
def network(
    files: Files,
    /,
    *,
    learner: Literal["search", "miic"] = "search",
    require: _Arcs = None,
    forbid: _Arcs = None,
    tier: Annotated[list[str] | None, Parameter(metavar="A,B,...")] = None,
    max_parents: Count = None,
    bootstrap: Count = None,
    seed: Count = None,
    arc_penalty: Annotated[float | None, Parameter(metavar="BITS")] = None,
    relative_penalty: Annotated[float | None, Parameter(metavar="SHARE")] = None,
    gaps: Literal["auto", "estimate", "state"] | None = None,
    score: Annotated[str | None, Parameter(metavar="NAME")] = None,
    effort: Annotated[float | None, Parameter(metavar="N")] = None,
    time_limit: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
    correction: Literal["nml", "bic"] | None = None,
    bins: Bins = None,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Learn how all the columns depend on each other, as a Bayesian network.

    Here --output also takes .dot, for Graphviz, and .bif, the network that predict reads.

    Args:
        learner: A search for the best score, or MIIC, which also looks for hidden causes.
        require: An arc that must be there. Repeatable.
        forbid: An arc that must not. Repeatable.
        tier: Columns with commas between. Repeat it, earliest first; no arc points backward.
        max_parents: The most arcs into one column.
        bootstrap: Learn again from so many halves of the rows, and say how often each link recurs.
        seed: For the search and the resamples.
        arc_penalty: What each link must pay, in place of the default.
        relative_penalty: What a link to a number pays, as a share of the links beside it.
        gaps: Estimate missing values, or make being blank a state; by default each column decides.
        score: For search, on binned numbers: qnml, fnml, bic, aic, bdeu, k2 or loglik.
        effort: For search: 0 is quickest, and more than the default of 1 tries harder.
        time_limit: For search: stop then, with the best graph so far.
        correction: For miic; by default nml.
    """
    own: dict[str, dict[str, Any]] = {
        "search": {"score": score, "effort": effort, "time_limit": time_limit},
        "miic": {"correction": correction},
    }
    for other in own.keys() - {learner}:
        if strays := [name for name, value in own[other].items() if value is not None]:
            raise ValueError(f"--{strays[0].replace('_', '-')} is only for --learner {other}.")
    options = reading.keywords(
        required=require,
        forbidden=forbid,
        tiers=tier and [next(csv.reader([names], skipinitialspace=True), []) for names in tier],
        max_parents=max_parents,
        bootstrap=bootstrap,
        seed=seed,
        arc_penalty=arc_penalty,
        relative_penalty=relative_penalty,
        gaps=gaps,
        bins=bins,
        **own[learner],
    )
    data = cache(partial(reading.open, files))  # BIF needs the rows again, and a pipe has them once

    def save_bif(graph: Any, path: str) -> None:
        sb.network.fit(graph, data(), **reading.keywords()).write(path)

    savers = dict.fromkeys((".dot", ".gv"), lambda graph, path: graph.write(path))
    savers |= dict.fromkeys((".bif", ".bif.gz"), save_bif)
    run(lambda: getattr(sb.network, learner)(data(), **options), files, output, savers)


@app.command(sort_key=5.5)
def predict(
    network: str,
    files: Files,
    /,
    *,
    target: Annotated[str, Parameter(alias="-t", metavar="NODE")],
    probabilities: Annotated[bool, Parameter(show_default=False)] = False,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Predict a column in each row from the others, with a saved network.

    The network says how columns are read, so --categorical, --numeric, --counts and --weights
    are refused.

    Args:
        network: A .bif or .bif.gz file, such as the network command saves.
        target: The node to predict.
        probabilities: Add the probability of each of its states.
    """
    options = reading.keywords()
    if strays := sorted(options.keys() & {"categorical", "numeric", "counts", "weights"}):
        raise ValueError(f"--{strays[0]} is for learning a network; leave it out.")
    model = partial(sb.network.read, network)
    run(
        lambda: model()._predictions(files, target, probabilities, **options),
        [network, *files],
        output,
    )


@app.command(sort_key=6)
def compare(
    files: Files,
    a: str,
    b: str,
    /,
    *,
    reading: Reading = PLAIN_READING,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Score how well two columns of labels agree: AMI, NMI and mutual information.

    Each value is a label. Nothing is binned, whatever --numeric says.

    Args:
        a: One column, such as the true classes.
        b: The other, such as the clusters.
    """
    from surebits.comparison import compare_columns

    run(lambda: compare_columns(files, a, b, **reading.keywords()), files, output)


@app.command(sort_key=7)
def example(
    name: Literal["customers", "bills"] = "customers",
    /,
    *,
    save: Annotated[str | None, Parameter(metavar="PATH")] = None,
    output: Output = PLAIN_OUTPUT,
) -> None:
    """Rank the columns of a small synthetic table that comes with surebits.

    Args:
        name: The customers are tidy. The bills have a leak, gaps and repeated customers.
        save: Also save the table, as CSV, to try the other commands on.
    """
    files = [str(synthetic.path(name))]
    check_destinations([save, output.output, output.report], files)
    rank(files, target=[synthetic.TARGETS[name]], output=output)
    if save is not None:
        with whole_file(save) as stream:
            stream.write(synthetic.path(name).read_bytes())
