"""GML as igraph and Gephi write it, and GraphML by its specification."""

import json

import networkx as nx
import pytest

from graphopt import InputError, read_graph, read_graphs
from graphopt.formats import read_problem

GML = "graph [ directed %d node [ id 0 %s ] node [ id 1 ] edge [ source 0 target 1 %s ] ]"
GEPHI = """graph
[
  Creator "Gephi"
  directed 1
  node
  [
    id Old Town
    label "The "old" town"
    graphics
    [
      x -1.5E-4
      fill "#c0c0c0"
    ]
    Größe(m²) "3"
  ]
  node
  [
    id n-1
    label "Quay"
  ]
  edge
  [
    id 0
    source Old Town
    target n-1
    value 1.0E-5
    directed 0
  ]
]
"""
AB = '<node id="a"/><node id="b"/>'


def graphml(body, keys="", default="undirected"):
    head = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    return f'{head}{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


@pytest.mark.parametrize("text", ["1e-05", "1E-5", "1.0E-5", "+.1e-4", '"1e-05"', "0.00001"])
def test_gml_numbers_keep_their_exponents(save, text):
    assert read_graph(save(GML % (1, "", f"p {text}")), weight="p").to_dense()[0, 1] == 1e-5


@pytest.mark.parametrize(
    "unused",
    [
        "x -Inf y NaN z Inf w 1e+300",
        'name "two\nlines ] # [" # a "comment\n',
        'name "&quot;é&quot; &amp; &#x110000;" name ""',
        "graphics [ id 5 id 6 node [ id 7 ] ]",
        pytest.param("a [ " * 5000 + "]" * 5000, id="deep"),
    ],
)
def test_gml_attributes_that_are_not_used_do_no_harm(save, unused):
    graph = read_graph(save('Creator "igraph"\nVersion 1\n' + GML % (1, unused, unused)))
    assert (graph.labels, graph.to_dense().tolist()) == ((0, 1), [[1, 1], [0, 1]])


def test_gml_from_gephi(save):
    graph = read_graph(save(GEPHI), weight="value")
    assert graph.labels == ("Old Town", "n-1")
    assert graph.to_dense().tolist() == [[1, 1e-5], [1e-5, 1]]


@pytest.mark.parametrize("default", [0, 1])
@pytest.mark.parametrize("own", [0, 1])
def test_an_edge_has_its_own_direction(save, default, own):
    edge = f'<edge source="a" target="b" directed="{["false", "true"][own]}"/>'
    xml = graphml(AB + edge, default=["undirected", "directed"][default])
    for text in xml, GML % (default, "", f"directed {own}"):
        assert read_graph(save(text)).to_dense().tolist() == [[1, 1], [1 - own, 1]]


def test_a_gml_file_may_hold_many_graphs(save):
    graphs = read_graphs(save(GML % (0, "", "") + "\n" + GML % (1, "", "")))
    assert [graph.directed for graph in graphs] == [False, True]


def test_nested_graphs_are_flattened_each_with_its_default(save):
    inner = '<graph edgedefault="directed"><node id="x"/><edge source="x" target="b"/></graph>'
    text = graphml(f'<edge source="a" target="x"/><node id="a">{inner}</node><node id="b"/>')
    graph = read_graph(save(text))
    assert graph.labels == ("a", "x", "b")
    assert graph.to_dense().tolist() == [[1, 1, 0], [1, 1, 1], [0, 0, 1]]


def test_graphs_nest_to_any_depth(save):
    body = "".join(f'<node id="{i}"><graph>' for i in range(5000)) + "</graph></node>" * 5000
    assert read_graph(save(graphml(body))).labels == tuple(range(5000))


@pytest.mark.parametrize("scope", ['for="edge"', 'for="all"', ""])
def test_a_default_holds_for_its_own_kind(save, scope):
    keys = f'<key id="e" {scope} attr.name="p"><default>0.5</default></key>'
    keys += '<key id="n" for="node" attr.name="p"><default>0.25</default></key>'
    text = graphml(AB + '<edge source="a" target="b"/>', keys)
    assert read_graph(save(text), weight="p").to_dense()[0, 1] == 0.5


def test_graphml_data_that_is_not_used_does_no_harm(save):
    keys = '<key id="note" for="node"/><key id="n" attr.name="n" attr.type="int"/>'
    data = '<data key="n">NA</data><data key="unknown"><node id="c"/></data><port name="p"/>'
    text = graphml(f'<desc>Two</desc><node id="a">{data}</node><node id="b"/>', keys)
    assert read_graph(save(text)).labels == ("a", "b")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<node id="a"/><edge source="a" target="b"/>', "no node has.*'b'"),
        (AB + '<node id="a"/>', "share an id.*'a'"),
    ],
)
def test_ids_that_graphml_forbids_need_a_choice(save, body, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(graphml(body)))
    assert read_graph(save(graphml(body)), exact_names=True).labels == ("a", "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (graphml(AB + '<edge source="a"/>'), "has no target"),
        (graphml("<node/>"), "has no id"),
        (graphml(AB + '<edge source="a" target="b" directed="yes"/>'), "directed='yes'"),
        (graphml(AB, default="both"), "edgedefault 'both'"),
        (graphml(AB + '<hyperedge><endpoint node="a"/></hyperedge>'), "hyperedge"),
        (graphml('<node id="a"><locator href="other.xml"/></node>'), "locator"),
        ('<?xml version="1.0"?><svg><graph/></svg>', "not GraphML"),
        (GML % (1, "", "target 0"), "'target' comes twice"),
        (GML % (1, "x", ""), "expected a key and its value, not 'x'"),
        (GML % (1, "x 1 2 3", ""), "expected a key and its value, not '2'"),
        (GML % (2, "", ""), "must be 0 or 1"),
        (GML.replace("id 1", "id 0") % (1, "", ""), "share an id"),
        (GML.replace("id 1", "id 2") % (1, "", ""), "no node has: '1'"),
        (GML % (1, "", "") + "\n]", "line 2: .*not ']'"),
        pytest.param("graph [ " * 5000, "never closed", id="deep"),
    ],
)
def test_bad_markup_is_reported(save, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(text))


@pytest.mark.parametrize("names", [("Zoë", 'Old "Town" & co'), (7, 3)])
@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml_xml])
def test_an_attribute_names_the_nodes(tmp_path, write, names):
    peer = nx.DiGraph([("x", "y")])
    nx.set_node_attributes(peer, dict(zip("xy", names, strict=True)), "town")
    write(peer, tmp_path / "g")
    for graph in (
        read_graph(tmp_path / "g", label="town"),
        *read_graphs(tmp_path / "g", label="town"),
    ):
        assert (graph.labels, graph.to_dense().tolist()) == (names, [[1, 1], [0, 1]])


def test_labels_from_gephi_and_yed(save):
    assert read_graph(save(GEPHI), label="label", weight=False).labels == ('The "old" town', "Quay")
    shape = '<y:ShapeNode xmlns:y="yworks"><y:NodeLabel>Quay</y:NodeLabel></y:ShapeNode>'
    text = graphml(f'<node id="n0"><data key="d6">{shape}</data></node>')
    assert read_graph(save(text), label="label").labels == ("Quay",)


def test_a_problem_file_may_name_the_attribute(save):
    save(GEPHI, "g.gml")
    keys = {
        "graph": "g.gml",
        "label": "label",
        "weight": False,
        "losses": [0, 1],
        "gamma": 1,
        "candidates": ["Quay"],
    }
    assert read_problem(save(json.dumps(keys))).candidates == ("Quay",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GML % (1, 'label "a"', ""), "node '1' has no 'label'.*are 'id', 'label'"),
        (GML.replace("id 1", 'id 1 label "a"') % (1, 'label "a"', ""), "'0' and '1' both have"),
        ("a b\n", "does not apply to an edge list"),
    ],
)
def test_names_that_cannot_serve_are_reported(save, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(text), label="label")


@pytest.mark.parametrize("nodes", [(2, 0, 1), (1, 2, 3)])
def test_two_numberings_of_the_nodes_need_a_choice(tmp_path, nodes):
    nx.write_gml(nx.path_graph(nodes), path := tmp_path / "g.gml")
    with pytest.raises(InputError, match=r"--label label.*--label id"):
        read_graph(path)
    assert read_graph(path, label="label").labels == nodes
    assert read_graph(path, label="id").labels == (0, 1, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1", "windows-1252"])
def test_graphml_is_read_in_the_encoding_that_it_declares(save, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + graphml('<node id="Zoë"/>')
    assert read_graph(save(text.encode(encoding), "g.graphml")).labels == ("Zoë",)


@pytest.mark.parametrize(
    "edges",
    [
        "*Arcs\n1 2\n*Edges\n2 3\n",
        '*Edges\n% a comment\n2 3 7\n\n*Arcs :2 "likes"\n1 2 1 c Blue\n',
        "*Arcslist\n1 2\n*Edgeslist\n3 2\n",
        "*Matrix\n0 1 0 0\n0 0 2.5 0\n0 2.5 0.0 0\n0 0 0 0\n",
    ],
)
@pytest.mark.parametrize(
    ("vertices", "labels"),
    [
        ("", (1, 2, 3, 4)),
        ('1 "a"\n2 "a"\n3 "b"\n4 "c"\n', (1, 2, 3, 4)),
        ('1 "Old Town" 0.1 0.2\n2 b\n3 c\n4 d\n', ("Old Town", "b", "c", "d")),
    ],
)
def test_each_section_of_pajek_has_its_own_direction(save, vertices, labels, edges):
    graph = read_graph(save(f"*Network club\n*Vertices 4\n{vertices}{edges}"))
    assert graph.labels == labels
    assert graph.to_dense().tolist() == [[1, 1, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    "text", ["graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "*Vertices 1\n*Edges\n1 2\n"]
)
def test_an_undeclared_id_is_a_node_on_request(save, text):
    with pytest.raises(InputError, match="--exact-names"):
        read_graph(save(text))
    assert read_graph(save(text), exact_names=True).reveals(1) == (1, 2)
