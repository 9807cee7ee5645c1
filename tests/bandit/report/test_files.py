"""The report's files, and its tables from Python."""

import csv
import io
import shutil
import subprocess
import sys

import pytest
from rich.console import Console

import graphbandit as gb
from graphbandit.report import terminal
from graphbandit.report.latex import document, escaped
from graphbandit.report.results import FIGURES
from graphbandit.report.sweeps import sweeps
from graphbandit.report.tables import COLUMNS
from graphopt import InputError

SWEEP = {"k=40": {"a": [1, 2], "b": [5, 6.1]}, "k=5": {"a": [9, 30], "b": [3, 4]}}
GRIDS = {"k=40": {"graph.k": 40}, "k=5": {"graph.k": 5}}
NAMES = ["a_b & 50%", "[x] $#{~^\\", '*<|>"--', "é ą þ ő", "ε-greedy, λ ≤ ∞", "日本 я 🙂", "a\n\nb"]


@pytest.fixture
def undrawn(monkeypatch):
    blank = {name: {"png": b""} for name in FIGURES}
    monkeypatch.setattr("graphbandit.report.figures.catalogue.draw", lambda results, formats: blank)


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_each_grid_key_is_a_column_of_every_csv(tmp_path, undrawn):
    scenario = {"environment": "needle", "graph": "star"}
    scenario["grid"] = {"environment.actions": [4, 6], "regret": ["best-fixed"]}
    falcon = {"kind": "falcon", "grid": {"eta": [1, 2]}, "tune": {"ties": ["random", "first"]}}
    experiment = {"horizon": 5, "scenario": [scenario], "policy": [falcon, "uniform"]}
    gb.compare(experiment | {"tuning_repeats": 1}, tmp_path, repeats=1, jobs=1)
    files = list(tmp_path.glob("*.csv"))
    assert len(files) == 7
    for file in files:
        for row in read(file):
            assert f"actions={row['environment.actions']}," in row["scenario"]
            assert row["scenario.regret"] == "best-fixed"
            assert row["policy"] == (f"falcon (eta={row['eta']})" if row["eta"] else "uniform")
    assert [row["versus.eta"] for row in read(tmp_path / "differences.csv")] == ["2", "", ""] * 2
    assert (tmp_path / "runs.csv").read_text().startswith("scenario,policy,repeat,regret,error,")


def test_grid_keys_and_values_stay_apart_and_stay_text(made, tmp_path, undrawn):
    made({"s": {"p": [1]}}, {"s": {"n": -1, "=a;b": "@c"}, "p": {"n": 2, "setting": "x"}})
    gb.write_report(tmp_path)
    (row,) = read(tmp_path / "summary.csv")
    expected = {"scenario.n": "-1", "'=a;b": "'@c", "policy.n": "2", "policy.setting": "x"}
    assert dict(list(row.items())[-4:]) == expected


def test_a_sweep_follows_the_longest_number_of_a_grid(made):
    grids = {f"{k} {p}": {"p": p, "k": k, "on": True} for p in (0.5, 1) for k in (9, 2, 4)}
    found = sweeps(made({name: {"a": [1]} for name in grids}, grids).scenarios)
    assert [(s.title, s.key, list(s.values.values())) for s in found] == [
        (f"grid (p={p}, on=true)", "k", [2, 4, 9]) for p in (0.5, 1)
    ]
    flags = {"x": {"on": True}, "y": {"on": False}}
    assert not sweeps(made({name: {"a": [1]} for name in flags}, flags).scenarios)


def test_formats_are_written_and_none_goes_stale(made, tmp_path):
    made(SWEEP, GRIDS)
    gb.write_report(tmp_path, figures="PDF, svg")
    written = {path.name for path in tmp_path.glob("*.*")} - {"manifest.json"}
    figures = {f"{name}.{form}" for name in FIGURES for form in ("pdf", "svg")}
    assert written == {*figures, *(f"{name}.csv" for name in COLUMNS), "summary.tex", "report.html"}
    assert (tmp_path / "grid.pdf").read_bytes().startswith(b"%PDF")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("first overall") < page.index("<img") < page.index("regret against graph.k")

    for name in ("grid.png", "regret.pdf"):
        (tmp_path / name).write_text("mine")
    made({"another": {"a": [1]}})
    gb.write_report(tmp_path)
    assert "another" in (tmp_path / "regret.svg").read_text(encoding="utf-8")
    assert [path.read_text() for path in tmp_path.glob("grid.*")] == ["mine"]
    assert (tmp_path / "regret.pdf").read_text() == "mine"


@pytest.mark.parametrize("figures", ["jpg", "", [], ["png", 3], 3])
def test_unknown_formats_are_refused(tmp_path, figures):
    with pytest.raises(InputError, match="figure"):
        gb.write_report(tmp_path, figures=figures)


def test_the_terminal_leads_with_the_answer_and_ends_with_the_sweep(made):
    terminal.show(made(SWEEP, GRIDS), Console(file=(file := io.StringIO()), width=200))
    lines = [" ".join(line.split()) for line in file.getvalue().splitlines()]
    assert lines[0].startswith("b is first overall")
    assert lines[-4] == "k 5 40"
    assert lines[-2:] == ["a ? 19.5 ± 133.4 * 1.5 ± 6.4", "b * 3.5 ± 6.4 5.5 ± 7.0"]


def test_latex_marks_the_best_and_escapes_names(made):
    text = document(made(SWEEP, GRIDS))
    assert r"a & $^\dagger$19.5 $\pm$ 133.4 & \textbf{1.5 $\pm$ 6.4} \\" in text
    assert escaped("a_b & 50% {\\}") == r"a\_b \& 50\% \{\textbackslash{}\}"
    assert escaped("ε--é") == r"$\varepsilon$-{}-\banditchar{é}{00E9}"
    assert "the mean of 2 runs" in text


def test_latex_cuts_large_tables_and_loses_no_cell(made):
    finals = {f"scenario {s}": {f"p{p}": [1000 * s + p] for p in range(45)} for s in range(1, 10)}
    text = document(made(finals))
    assert text.count("Final regret") == 4
    assert all(text.count(f"{s},{p:03}") == 1 for s in range(1, 10) for p in range(45))
    assert text.count(r"\textbf") == 9 + 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("main", ["summary", "paper"])
def test_latex_compiles_alone_and_in_a_paper(made, tmp_path, main):
    results = made({s: {name: [i, -i] for i, name in enumerate(NAMES)} for s in NAMES})
    (tmp_path / "summary.tex").write_text(document(results), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{summary}\typeout{it goes on}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", main]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-500:]
    assert (b"it goes on" in done.stdout) == (main == "paper")


def test_a_policys_grid_can_be_named(made):
    grids = {"eta=1": {"eta": 1}, "eta=2": {"eta": 2}}
    results = made({"s": {"other": [1], "eta=1": [2], "eta=2": [3]}}, grids)
    assert list(results.frame(policies="grid")["policy"]) == ["eta=1", "eta=2"]
    (axes,) = results.figure(policies=["grid"]).axes
    assert [line.get_label() for line in axes.lines] == ["eta=1", "eta=2"]


def test_a_graphs_bounds_are_in_the_terminal_the_page_and_latex(made, tmp_path, undrawn):
    bounds = {"independence_number": (1234, 1301), "fractional_domination": (2.4999999, 2.5)}
    made({"fixed": {"a": [1]}, "drawn": {"a": [1]}}, bounds={"fixed": bounds})
    terminal.show(gb.write_report(tmp_path), Console(file=(file := io.StringIO()), width=200))
    assert "fixed 1,234 to 1,301 2.5 - -" in " ".join(file.getvalue().split())
    for name in ("report.html", "summary.tex"):
        assert (tmp_path / name).read_text(encoding="utf-8").count("1,234 to 1,301") == 1


def test_frames_are_ranked_among_the_chosen(made):
    results = made(SWEEP | {"other": {"a": [1], "b": [2]}}, GRIDS)
    assert list(results.frame()["graph.k"].fillna(0)) == [40, 40, 5, 5, 0, 0]
    frame = results.frame("ranking", policies="b", scenarios="grid")
    assert frame[["scenario", "verdict"]].values.tolist() == [["k=40", "best"], ["k=5", "best"]]
    assert list(results.frame("overall", scenarios=["k=5"])["policy"]) == ["b", "a"]
    assert "difference_mean" in results.frame("differences", policies="a")
    assert "chosen" in results.frame("tuning")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.frame("sumary"), "did you mean 'summary'"),
        (lambda r: r.frame(policies=["greedi"]), "did you mean 'greedy'"),
        (lambda r: r.frame(policies=[]), "at least one policy"),
        (lambda r: r.figure(scenarios=3), "scenario"),
        (lambda r: r.figure("grid"), "grid over a number"),
    ],
)
def test_a_wrong_choice_gets_a_message(made, call, message):
    with pytest.raises(InputError, match=message):
        call(made({"s": {"greedy": [1]}}))


def test_a_notebook_gets_a_table_in_which_names_are_text(made):
    html = made({"<i>": {"<script>": [1, 2], "b": [5, 6]}})._repr_html_()
    assert "<b>1.5 ± 6.4</b>" in html
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<i>" not in html


def test_pandas_and_matplotlib_wait_until_they_are_asked_for(made, tmp_path):
    made({"s": {"a": [1]}})
    program = """if True:
        import sys, graphbandit
        assert "matplotlib" not in sys.modules
        graphbandit.write_report(".")._repr_html_()
        assert not {"pandas", "matplotlib.pyplot"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
