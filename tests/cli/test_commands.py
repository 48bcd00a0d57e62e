import csv
import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest
from sklearn import metrics

import surebits as sb
from surebits import example
from surebits.cli import main
from surebits.cli.options import Reading
from surebits.io.options import ReadOptions

RANK = ["rank", "data.csv", "--target", "churned"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_bytes(example.path().read_bytes())


@pytest.fixture
def run(capsys):
    """The exit status, standard output and lines of standard error of a command."""

    def run(*arguments):
        status = main(arguments)
        out, err = capsys.readouterr()
        return status, out, [line for line in err.splitlines() if "Compiling" not in line]

    return run


@pytest.fixture
def rows(run):
    def rows(*arguments):
        status, out, err = run(*arguments, "--format", "json")
        assert (status, err) == (0, [])
        return json.loads(out)["rows"]

    return rows


def rows_of(result):
    return json.loads(result.to_json())["rows"]


def start(*arguments, env=(), **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([sys.executable, *arguments], env=os.environ | dict(env), **streams)


def test_commands_give_what_the_library_gives(rows):
    assert rows(*RANK, "--correction", "none", "--bins", "4", "--threads", "1") == rows_of(
        sb.rank_columns("data.csv", "churned", correction="none", bins=4)
    )
    assert rows("select", "data.csv", "-t", "churned", "-k", "2", "--method", "jmi") == rows_of(
        sb.select_columns("data.csv", "churned", k=2, method="jmi")
    )
    design = {"grouped_by": "branch", "ordered_by": "tenure_months"}
    for command, job in (("rank", sb.rank_columns), ("select", sb.select_columns)):
        options = "--grouped-by", "branch", "--ordered-by", "tenure_months"
        assert rows(command, *RANK[1:], *options) == rows_of(job("data.csv", "churned", **design))
    assert rows("tokens", "data.csv", "--text", "comment", "-t", "churned", "--top-k", "3") == (
        rows_of(sb.rank_tokens("data.csv", "churned", text="comment", top_k=3))
    )
    assert rows("pairs", "data.csv", "-t", "churned", "--top-k", "3", "--alpha", "0.5") == (
        rows_of(sb.rank_pairs("data.csv", "churned", top_k=3, alpha=0.5))
    )
    assert rows("matrix", "data.csv", "--ignore", "branch", "--weights", "tenure_months") == (
        rows_of(sb.dependence_matrix("data.csv", ignore=["branch"], weights="tenure_months"))
    )
    assert rows("network", "data.csv", "--effort", "0", "--score", "bic", "--time-limit", "60") == (
        rows_of(sb.network.search("data.csv", effort=0, score="bic"))
    )


@pytest.mark.parametrize("learner", ["search", "miic"])
def test_network_constraints_and_bootstrap(rows, learner):
    found = rows(
        *("network", "data.csv", "--learner", learner, "--bootstrap", "2"),
        *("--require", "shoe_size", "churned", "--forbid", "contract", "tenure_months"),
        *("--tier", "internet, contract", "--tier", "monthly_bill"),
    )
    arcs = {(row["source"], row["target"]): row for row in found if row["decided"]}
    assert {("shoe_size", "churned"), ("internet", "monthly_bill")} <= arcs.keys()
    assert ("contract", "tenure_months") not in arcs
    assert arcs["shoe_size", "churned"]["frequency"] == 1


def test_network_files_by_extension(run, monkeypatch):
    graph = sb.network.miic("data.csv", bins=3)
    for name in ("net.dot", "net.csv", "net.bif"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(example.path().read_bytes())))
        assert run("network", "-", "--learner", "miic", "--bins", "3", "-qo", name) == (0, "", [])
    assert Path("net.dot").read_text() == graph.to_dot()
    assert Path("net.csv").read_text() == graph.to_csv()
    network = sb.network.read("net.bif")
    assert network.arcs == graph.to_dag().arcs and len(network.states["tenure_months"]) == 3


def test_predict_gives_what_the_library_does(run, rows):
    graph = sb.network.Graph(["contract", "churned", "tenure_months"], [("contract", "churned")])
    network = sb.network.fit(graph, "data.csv")
    network.write("net.bif")
    for node in ("tenure_months", "churned"):
        found = rows("predict", "net.bif", "data.csv", "-t", node, "--probabilities")
        assert [row["prediction"] for row in found] == network.predict("data.csv", node).tolist()
    assert [*found[0].values()][3:] == network.predict_proba("data.csv", "churned")[0].tolist()
    status, out, _ = run("predict", "net.bif", "data.csv", "-t", "churned", "--ignore", "contract")
    assert status == 0 and "lacks them: 'contract'" in out
    assert out.splitlines()[3].split()[0] == "1"
    for wrong in (["--weights", "w"], ["-o", "page.html"]):
        assert run("predict", "net.bif", "data.csv", "-t", "churned", *wrong)[0] == 1


def test_compare_matches_scikit_learn(rows):
    frame = pd.read_csv("data.csv")
    a, b = frame.tenure_months, frame.contract  # many whole numbers, which are still labels
    found = {r["name"]: r["value"] for r in rows("compare", "data.csv", a.name, "Contract")}
    assert found["ami"] == pytest.approx(metrics.adjusted_mutual_info_score(a, b))
    assert found["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(a, b))
    assert found["mi"] * 0.6931471805599453 == pytest.approx(metrics.mutual_info_score(a, b))
    assert rows("compare", "data.csv", "branch", "branch")[0]["value"] == 1


def test_compare_with_gaps_counts_and_weights(rows):
    Path("long.csv").write_text("a,b,w\n" + "x,1,9\n" * 5 + "x,,9\n" * 2 + ",2,9\n" * 4 + "y,2,9\n")
    Path("short.csv").write_text("a,b,n\nx,1,5\nx,,2\n,2,4\ny,2,1\n")
    expected = metrics.adjusted_mutual_info_score(
        [0] * 7 + [1] * 4 + [2], [0] * 5 + [1] * 2 + [2] * 5
    )
    for given in (["long.csv"], ["short.csv", "--counts=n"], ["long.csv", "--weights=w"]):
        assert rows("compare", given[0], "a", "b", *given[1:])[0]["value"] == pytest.approx(
            expected
        )


def test_example_ranks_and_saves(run):
    assert run("example", "--save", "copy.csv") == run(*RANK)
    assert Path("copy.csv").read_bytes() == example.path().read_bytes()


@pytest.mark.parametrize(
    "command", [["matrix"], ["tokens", "--text", "comment", "--target", "churned"]]
)
def test_a_level_for_p_values(run, command):
    options = "--alpha", "0.01", "--fdr", "--format", "json"
    found = json.loads(run(*command, str(example.path()), *options)[1])
    assert (found["settings"]["alpha"], found["settings"]["fdr"]) == (0.01, True)
    assert f"for {sum(row['p_value'] <= 0.01 for row in found['rows'])}," in found["notes"][-1]


def test_the_manual_shows_real_output(run):
    manual = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text("utf-8")
    examples = re.findall(r"^\$ surebits (.+?)\n(.*?)(?=^\$ |^```)", manual, re.M | re.S)
    assert examples
    for command, shown in examples:
        assert run(*shlex.split(command)) == (0, shown, [])


def test_several_files_are_one_table(rows):
    header, *lines = Path("data.csv").read_text().splitlines(keepends=True)
    Path("a.csv").write_text(header + "".join(lines[:1000]))
    Path("b.csv").write_text(header + "".join(lines[1000:]))
    pair = "contract", "churned"
    assert rows("compare", "a.csv", "b.csv", *pair) == rows("compare", "data.csv", *pair)
    both, one = rows("rank", "a.csv", "b.csv", "-t", "churned"), rows(*RANK)
    assert [row["score"] for row in both] == pytest.approx([row["score"] for row in one])


def test_every_reading_option_is_offered():
    assert {field.name.removeprefix("no_") for field in fields(Reading)} >= {
        *ReadOptions.__annotations__
    }


def test_reading_options(rows):
    Path("odd.txt").write_bytes(("title\n" + '"é|-999|1,5|a\nb||2,5|b\n' * 9).encode("cp1252"))
    found = rows(
        *("rank", "odd.txt", "-t", "column_4", "--no-header", "--no-quoting", "--delimiter", "|"),
        *("--encoding", "cp1252", "--missing", "-999", "--decimal", ",", "--skip-rows", "1"),
        *("--ignore", "column_3", "--categorical", "column_1", "--as-text", "column_1"),
    )
    assert {row["name"]: row["states"] for row in found} == {"column_1": 2, "column_2": 1}


@pytest.mark.parametrize("name", ["none", "null", "[1]", "{a}", "7", "a,b", "-x", "@f"])
def test_names_are_taken_as_typed(rows, name):
    Path("odd.csv").write_text(f'"{name}",x,y\n' + "1,1,1\n2,2,2\n")
    for option in ("--ignore", "--counts"):
        assert [row["name"] for row in rows("rank", "odd.csv", "-t", "y", f"{option}={name}")] == [
            "x"
        ]


def test_notes_stay_out_of_csv(run):
    Path("gaps.csv").write_text("x,y\n" + "a,1\nb,2\nb,\n" * 9)
    status, out, err = run("rank", "gaps.csv", "-t", "y", "--format", "csv")
    assert [row[:1] for row in csv.reader(io.StringIO(out))] == [["name"], ["x"]]
    assert status == 0 and "9 rows" in err[0]
    assert run("rank", "gaps.csv", "-t", "y", "--format", "csv", "--quiet") == (0, out, [])


@pytest.mark.parametrize(
    ("options", "start"),
    [
        (["-o", "out.csv"], b"name,score"),
        (["-o", "out.json"], b"{"),
        (["-o", "out.txt"], b"What each"),
        (["-o", "out.data", "--format", "csv"], b"name,score"),
        (["-o", "out.png"], b"\x89PNG"),
        (["--report", "out.html", "-o", os.devnull], b"<!doctype html>"),
    ],
)
def test_output_files(run, options, start):
    assert run(*RANK, *options) == (0, "", [])
    assert Path(options[1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["rnak"], 2, "rank"),
        (["rank", "data.csv"], 2, "--target"),
        ([*RANK, "--format", "xml"], 2, "xml"),
        ([*RANK, "--bins", "many"], 2, "--bins"),
        ([*RANK, "--\x1b[2J"], 2, r"\x1b"),
        ([*RANK, "--bins", "2.7"], 2, "whole number"),
        (["select", *RANK[1:], "-k", "1.5"], 2, "whole number"),
        (["tokens", *RANK[1:], "--text", "comment", "--categorical", "chruned"], 1, "'churned'?"),
        ([*RANK, "--report", "-"], 1, "needs a file"),
        ([*RANK, "--threads", "0"], 1, "threads"),
        (["network", "data.csv", "--bootstrap", "10000000000"], 1, "to 10,000"),
        (["rank", "data.csv", "-t", "chruned", "-o", "out.csv"], 1, "did you mean 'churned'"),
        (["rank", "absent.csv", "-t", "y", "--report", "out.html"], 1, "absent.csv"),
        (["network", "data.csv", "--learner", "miic", "--effort", "0"], 1, "--learner search"),
        (["network", "data.csv", "--require", "branch", "branch"], 1, "itself"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(run, arguments, status, words):
    code, out, (line,) = run(*arguments)
    assert (code, out, os.listdir()) == (status, "", ["data.csv"]) and words in line


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "./data.csv"], "is an input"),
        (["--report", "link.csv"], "is an input"),
        (["-o", "absent/out.csv"], "folder does not exist"),
        (["--report", "."], "is a folder"),
        (["-o", "out.html", "--report", "./out.html"], "one file"),
        (["-o", "out.xlsx"], "--format"),
        (["--report", "out.html"], "'plot' extra"),
        (["-o", "out.png"], "'plot' extra"),
    ],
)
def test_bad_destinations_fail_before_the_work(run, monkeypatch, options, words):
    os.link("data.csv", "link.csv")
    monkeypatch.setattr(sb, "rank_columns", pytest.fail)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, (line,) = run(*RANK, *options)
    assert status == 1 and words in line
    assert Path("data.csv").read_bytes() == example.path().read_bytes()


def test_bins_are_auto_by_default(rows):
    assert rows(*RANK, "--bins", "auto") == rows(*RANK) != rows(*RANK, "--bins", "2")


def test_output_spares_inputs_in_a_folder_and_on_standard_input(run):
    assert "is an input" in run("rank", ".", "-t", "churned", "-o", "data.csv")[2][0]
    with open("data.csv") as data:
        process = start("-m", "surebits", "matrix", "-", "-o", "data.csv", stdin=data)
        assert b"is an input" in process.communicate()[1]


def test_no_page_is_left_when_the_output_fails(run, monkeypatch):
    def too_large(*_, **__):
        raise ValueError("Too large.")

    monkeypatch.setattr(sb.network, "fit", too_large)
    assert run("network", "data.csv", "-o", "net.bif", "--report", "net.html")[:2] == (1, "")
    assert os.listdir() == ["data.csv"]


def test_ranking_prints_in_ascii_and_without_the_slow_imports():
    Path("é.csv").write_text("größe,y\n" + "a,1\nb,2\n" * 9, "utf-8")
    script = "import sys, surebits.cli as c; c.main(); print(*sys.modules)"
    process = start("-c", script, "rank", "é.csv", "-t", "y", env={"PYTHONIOENCODING": "ascii"})
    out = process.communicate()[0].decode("ascii")
    assert r"gr\xf6\xdfe" in out
    assert not {"pandas", "matplotlib", "jinja2", "scipy.stats", "sklearn"} & {*out.split()}


@posix
def test_closed_pipe_is_quiet():
    process = start("-m", "surebits", *RANK, "--quiet")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        process = start("-m", "surebits", *RANK, "-q", env={"PYTHONUNBUFFERED": ""}, stdout=full)
        (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 1 and b"space" in line


@posix
@pytest.mark.usefixtures("ctrl_c")
def test_first_run_says_that_it_compiles_and_ctrl_c_is_quiet(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "SUREBITS_JIT": "1"}
    process = start("-m", "surebits", *RANK, "-o", "out.csv", env=cache)
    assert b"Compiling" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate() == (b"", b"") and process.wait() in (130, -signal.SIGINT)
    assert not Path("out.csv").exists()


def test_a_second_value_is_named_with_the_fix(run):
    status, _, (line,) = run(*RANK, "--ignore", "branch", "comment")
    assert status == 2 and "'comment'" in line and "repeat an option" in line


@pytest.mark.parametrize("width", ["70", "200"])
def test_terminal_marks_verdicts(run, monkeypatch, width):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", width)
    monkeypatch.delenv("NO_COLOR", raising=False)
    _, out, _ = run("example", "bills")
    assert "\x1b[33mdoubtful" in out and "\x1b[33mgives the target away" in out
    assert re.findall(r"^\x1b\[2m(\w+)", out, re.M) == ["bill_no", "region"]


@pytest.mark.parametrize("kind", ["table", "csv", "json"])
def test_terminal_gets_no_control_characters(run, monkeypatch, kind):
    Path("odd.csv").write_text('"a\x1b]0;x\x07\r\x9b",y\n' + "a,1\nb,2\n" * 9, "utf-8")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")  # so that there are no colors of ours either
    status, out, err = run("rank", "odd.csv", "-t", "y", "--format", kind)
    assert status == 0 and "]0;x" in out and "".join([out, *err]).replace("\n", "").isprintable()


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_copy_of_the_input_and_no_draft(tmp_path, name):
    script = f"""
import signal, sys, surebits.cli, surebits.results
def pieces(*_):
    yield "name"
    signal.raise_signal(signal.{name})
signal.signal(signal.{name}, signal.SIG_DFL)
surebits.results.Result._pieces = pieces
sys.exit(surebits.cli.main())
"""
    arguments = ["network", "-", "--learner", "miic", "-o", "out.csv", "-q"]
    with open("data.csv") as data:
        process = start("-c", script, *arguments, stdin=data, env={"TMPDIR": str(tmp_path)})
        assert process.communicate() == (b"", b"")
    assert (process.returncode, os.listdir()) == (128 + getattr(signal, name), ["data.csv"])
