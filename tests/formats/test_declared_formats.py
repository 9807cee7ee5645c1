"""Formats that declare their nodes, and what is common to all files."""

import gzip
import subprocess
import sys

import networkx as nx
import pytest

from graphopt import InputError, InputWarning, read_graph
from graphopt.formats import read_file, read_graphs, read_values, source

MTX = "%%MatrixMarket matrix "
PATH_AND_ISOLATED = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]
GML = """Creator "not a graph [" graph [ node [ id 1 label "x" ] node [ id 2 label "x" ]
node [ id 3 ] node [ id 4 ] edge [ source 1 target 2 p 0.5 ] edge [ source 2 target 1 p 0.5 ]
edge [ source 2 target 3 p 1 ] ]"""
GRAPHML = """<graphml><key id="k" for="edge" attr.name="p" attr.type="double"><default>1</default>
</key><graph edgedefault="undirected"><node id="1"/><node id="2"/><node id="3"/><node id="4"/>
<edge source="1" target="2"><data key="k">0.5</data></edge><edge source="2" target="3"/>
</graph></graphml>"""
WEIGHTED = [
    ("dimacs", "g", "c hello\np edge 4 2\nn 1 9\ne 1 2 0.5\ne 2 3 1\n"),
    ("metis", "g.graph", "% hello\n4 2 1\n2 0.5\n1 0.5 3 1\n2 1\n\n"),
    ("metis", "g.METIS", "4 2 111 2\n7 7 7 2 0.5\n7 7 7 1 0.5 3 1\n7 7 7 2 1\n7 7 7\n"),
    ("mtx", "g", MTX + "coordinate real symmetric\n% hello\n4 4 3\n2 1 0.5\n3 2 1\n4 1 0\n"),
    ("mtx", "g", MTX + "array real symmetric\n4 4\n0\n.5\n0\n0\n0\n1\n0\n0\n0\n0\n"),
    ("mtx", "g", MTX + "coordinate integer symmetric\n4 4 2\n 2\t1 0,5\n% hello\n\n3 2 +1E+0 "),
    ("gml", "g.gml", GML),
    ("graphml", "g", GRAPHML),
]


@pytest.mark.parametrize(
    ("format", "name", "text"),
    [
        *WEIGHTED,
        ("dimacs", "g", "p col 4 2\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n"),
        ("dimacs", "g.gr", "p sp 4 4\na 1 2 9\na 2 1 9\na 2 3 9\na 3 2 9\n"),
        ("mtx", "g", MTX + "coordinate unsigned-integer symmetric\n4 4 2\n2 1 7\n3 2 1\n"),
        ("pace", "g", "c hello\np td 4 2\n1 2\nc again\n2 3\n"),
        ("metis", "g.graph", "4 2\n2\n1 3\n2"),
        ("mtx", "g", MTX + "coordinate pattern symmetric\n% 2 4 4\n2 1\n3 2\n"),
        ("mtx", "g.mtx", "4 2\n2 1\n3 2\n"),
        ("sif", "g.sif", "2 pp 1 3\n4\n"),
        ("sif", "g.sif", "1\tbinds to\t2\n2\tpp\t3\n4\n"),
        ("adjlist", "g.adjlist", "# a comment\n2 1 3\n1\n4\n"),
    ],
)
def test_isolated_nodes_are_kept(save, format, name, text):
    plain = {"weight": False, "add_self_loops": True}
    for path in save(text, name), save(gzip.compress(text.encode()), name + ".gz"):
        file = read_file(path, **plain)
        assert file.description == read_file(path, format=format, **plain).description
        assert file.graphs[0].labels == (1, 2, 3, 4)
        assert file.graphs[0].to_dense().tolist() == PATH_AND_ISOLATED


@pytest.mark.parametrize(("format", "name", "text"), WEIGHTED)
def test_named_weights_are_probabilities(save, format, name, text):
    graph = read_graph(save(text), format=format, weight="p", add_self_loops=True)
    assert graph.to_dense()[1].tolist() == [0.5, 1, 1, 0]


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml])
def test_markup_keeps_its_direction_and_order(tmp_path, write):
    write(nx.DiGraph([("z", "a")]), tmp_path / "g")
    graph = read_graph(tmp_path / "g")
    assert graph.labels == ((0, 1) if write is nx.write_gml else ("z", "a"))
    assert graph.to_dense().tolist() == [[1, 1], [0, 1]]
    assert not read_graph(tmp_path / "g", directed=False).directed


def test_an_undirected_file_cannot_be_made_directed(save):
    with pytest.warns(InputWarning, match="says that it is undirected"):
        assert not read_graph(save(GRAPHML), directed=True, weight="p").directed


def test_dimacs_may_count_each_edge_twice(save):
    with pytest.warns(InputWarning, match="count each edge twice"):
        graph = read_graph(save("p edge 4 4\ne 1 2\ne 2 3\n"))
    assert graph.to_dense().tolist() == PATH_AND_ISOLATED


@pytest.mark.parametrize(("format", "name", "text"), WEIGHTED[:4] + WEIGHTED[5:])
def test_values_that_may_be_probabilities_need_a_choice(save, format, name, text):
    with pytest.raises(InputError, match=r"--weight .*--no-weight"):
        read_graph(save(text, name))
    assert read_file(save(text, name), probabilities=False).graphs[0].edge_count == 2


def test_a_dense_matrix_market_array_is_a_matrix(save):
    graph = read_graph(save(MTX + "array real general\n2 2\n1\n0\n.25\n0\n"))
    assert graph.to_dense().tolist() == [[1, 0.25], [0, 0]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g", "p edge 3 2\nn 3 3\nn 2 9.5\ne 1 2\ne 2 3\n"),
        ("g.graph", "3 2 10\n1 2\n9.5 1 3\n3 2\n"),
        ("g.graph", "3 2 111\n7 1 2 5\n7 9.5 1 5 3 6\n7 3 2 6\n"),
    ],
)
def test_a_file_gives_the_weights_of_its_own_nodes(save, name, text):
    path = save(text, name)
    assert read_values(path, read_graph(path), "weight").tolist() == [1, 9.5, 3]


def test_many_graphs_need_read_graphs(save):
    path = save(">>graph6<<BW\nBw\n")
    assert [graph.edge_count for graph in read_graphs(path)] == [2, 3]
    with pytest.raises(InputError, match=r"2 graphs.*read_graphs"):
        read_graph(path)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("g", "p edge 4 3\ne 1 2\ne 2 3\n", "line 3: the file ends after 2 edges.*cut short"),
        ("g", "p edge 4 1\ne 1 2\ne 2 3\n", "line 3: .*correct the header"),
        ("g", "p edge 4 2\ne 1 2\ne 2", "line 3: expected an edge"),
        ("g", "p edge 4 2\ne 0 2\ne 2 3\n", "line 2: '0' is not a node"),
        ("g", "p edge 4 1\np edge 4 1\ne 2 3\n", "line 2"),
        ("g", "e 1 2\ne 2 3\n", "--columns 2,3"),
        ("g", "p cnf 4 1\n1 2 0\n", "for a graph, not 'p cnf"),
        ("g", "p edge 0 0\n", "empty"),
        ("g", f"p edge {10**12} 1\ne 1 2\n", "1,000,000,000,000 nodes.*limit"),
        ("g", f"p td 5 {10**12}\n1 2\n", "limit"),
        ("g", "p td 4 2\n1 2\n2 5\n", "line 3: '5' is not a node"),
        ("g.graph", f"{10**12} 1\n2\n1\n", "limit"),
        (
            "g.graph",
            "3 2\n2\n1 3\n",
            "line 3: the file ends after 2 nodes, but its header declares 3",
        ),
        ("g.graph", "3 2\n2\n1 3\n1\n", "line 3: node 2 lists 3, but"),
        ("g.graph", "2 1\n2\n1\n1\n", "line 4.*--format"),
        ("g.graph", "2 1 1\n2\n1 5\n", "line 2: expected its neighbours with weights"),
        ("g", MTX + f"array real general\n{10**7} {10**7}\n1\n", "limit"),
        ("g", MTX + "array real general\n2 2\n1\n", "line 3: .*cut short"),
        ("g", MTX + "coordinate pattern general\n2 3 1\n1 2\n", "line 2: .*square"),
        ("g", MTX + "coordinate real general\n2 2 1\n1 2\n", "line 3: expected an entry"),
        ("g", MTX + "coordinate complex general\n2 2 0\n", "real matrix"),
        # SciPy's reader would misread each of these, or crash on it.
        ("g", MTX + "coordinate real general\n2 2 1\n1 2 1e", "line 3: expected an entry"),
        ("g", MTX + "coordinate real general\n2 2 1\n1 2 1D-3\n", "line 3: expected an entry"),
        ("g", MTX + "coordinate real general\n2 2 1\n1 2.7 1\n", "line 3: expected an entry"),
        ("g", MTX + "coordinate pattern general\n2 2 1\n1 2 0\n", "line 3: expected an entry"),
        ("g", MTX + "array real general\n0 0\n", "empty"),
        ("g", MTX + "array real symmetric\n2 2\n1\n", "line 3: .*cut short"),
        ("g", MTX + "array real skew-symmetric\n1 1\n1\n2\n", "correct the header"),
        ("g", MTX + "coordinate pattern general\n%\n2 2 2\n1 2\n\n1 3\n", "line 6: .*bounds"),
        ("g", MTX + f"coordinate pattern general\n2 2 1\n1 {10**30}\n", "line 3: .*range"),
        ("g.g6", "BW\nF??F\n", "line 2: .*7 nodes has 5 characters"),
        ("g.g6", "~~~~~~~~\n", "limit"),
        ("g.s6", ":Fa@x^\n", "sparse6"),
        ("g.gml", GML[:-30], r"line \d: this is not valid GML"),
        ("g", GRAPHML[:-12], "not valid GraphML: .*line 4"),
        ("g", '{"graph": [[1]]}', "JSON"),
        ("g", "*Vertices 2\n*Edges\n1 3\n", "no node has: '3'"),
        ("g", "*Vertices 2\n*Edges\n1 2\n2", "lacks an end"),
        ("g", "*Vertices 2\n*Vector\n1\n3\n", "vector section"),
        ("g", "<gexf><meta/></gexf>", "cannot read this as GEXF"),
        ("g.sif", "a b\n", "line 1: expected a node, a relation"),
        ("g.sif", "source kind target\na pp b\n", "line 1: .*--format edgelist"),
        ("g.adjlist", "a 1\nb {}\nb 0\n", "line 2: expected a node and its neighbours"),
        ("g.lgl", "# a\nb 2\n# c\nb 3\n", "LGL"),
        ("g", "*Vertices 3 1\n*Matrix\n1 1\n", "g: its matrix must have a row and a column"),
        ("g", "1 Jan\n2 Feb\n#\n1 2\n", "TGF"),
        ("g", "DL n=2\ndata:\n1 2\n", "UCINET"),
        ("g", "nodedef>name,label\na,b\n", "GDF"),
        ("g", "#x.py\n# GMT Fri Dec 25\n# \n0 1 2\n1 2 3\n", "--format adjlist"),
        ("g", "Hill|Qu\n", "--format graph6"),
        ("g", "/* by igraph */\ngraph {\n1 -- 0;\n}\n", "DOT"),
        ("g", "digraph G {\na -> b\n}\n", "DOT"),
        ("g", b"", "empty"),
        ("g", "a,b\nb,é\n".encode("latin-1"), "line 2: this is not UTF-8.*CSV UTF-8"),
        ("g", "a,b\n".encode("utf-16"), "not UTF-8"),
        ("g", "a,b\n".encode("utf-16-le"), "not UTF-8"),
        ("g", gzip.compress(b"1 2\n2 3\n", mtime=0)[:-5], "gzip file is damaged"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_file_is_reported(save, name, contents, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(contents, name))


def test_bad_arguments_are_named(save, tmp_path):
    for path, options, message in [
        (tmp_path / "absent", {}, "absent: .*no such file"),
        (tmp_path, {}, "cannot read"),
        (3, {}, "path must be"),
        (save("1 2"), {"format": "dimac"}, "did you mean 'dimacs'"),
        (save("1 2"), {"directed": "no"}, "directed must be"),
        (save("1 2"), {"weight": 3}, "weight must be"),
        (save("1 2"), {"columns": "ab"}, "columns must be"),
        (save("1 2"), {"columns": (1, 1)}, "different columns"),
        (save("1 2"), {"header": True, "format": "pace"}, "does not apply to PACE"),
    ]:
        with pytest.raises(InputError, match=message):
            read_graph(path, **options)


def test_the_size_limit_holds_after_unpacking(save, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    assert len(read_graph(save(gzip.compress(b"5 6\n" * 250)))) == 2
    for contents in b"5 6\n" * 251, gzip.compress(b"5 6\n" * 251):
        with pytest.raises(InputError, match="limit of 1,000 bytes"):
            read_graph(save(contents))


def test_reading_loads_no_slow_library(save):
    script = (
        "import sys; from graphopt.formats import read_graph, read_problem;"
        "read_graph(sys.argv[1]); read_problem(sys.argv[2]);"
        "print({'networkx', 'numba', 'scipy.io'} & set(sys.modules))"
    )
    paths = save("1 2\n"), save('{"graph": [[1]], "losses": [0], "gamma": 1}', "p.json")
    assert subprocess.check_output([sys.executable, "-c", script, *paths]).strip() == b"set()"


@pytest.mark.parametrize(
    "body", ["array %s\n3 3\n.5 0\n1\n", "coordinate %s\n3 3 2\n2 1 .5\n3 2 1\n"]
)
def test_a_skew_symmetric_matrix_holds_no_probabilities(save, body):
    path = save(MTX + body % "real skew-symmetric")
    graph = read_graph(path, add_self_loops=True)
    assert graph.to_dense().tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    with pytest.raises(InputError, match="names nothing"):
        read_graph(path, weight="p")


@pytest.mark.parametrize(
    ("default", "first", "second"),
    [("directed", "", 'type="undirected"'), ("undirected", 'type="directed"', "")],
)
def test_a_gexf_edge_may_have_a_direction_of_its_own(save, default, first, second):
    text = f"""<gexf xmlns="http://gexf.net/1.2"><graph defaultedgetype="{default}">
    <nodes><node id="1"/><node id="2"/><node id="3"/></nodes><edges>
    <edge source="1" target="2" {first}/><edge source="2" target="3" {second}/>
    </edges></graph></gexf>"""
    assert read_graph(save(text)).to_dense().tolist() == [[1, 1, 0], [0, 1, 1], [0, 1, 1]]
