"""Edge lists as people save them."""

import gzip

import networkx as nx
import numpy as np
import pytest

from graphopt import InputError, read_graph
from graphopt.formats import read_file
from graphopt.formats.edgelist import node_ids as names


def pairs(text):
    return {tuple(pair.split(">")) for pair in text.split()}


def arcs(graph):
    tails, heads = graph.to_sparse().nonzero()
    return {(graph.labels[u], graph.labels[v]) for u, v in zip(tails, heads, strict=True) if u != v}


@pytest.mark.parametrize(
    "text",
    [
        "10 2\n2 7\n7 -1\n",
        "10\t2\r\n2\t7\r\n7\t-1",
        "10 2\r2 7\r7 -1\r",
        "10 2\r\r\n2 7\r\r\n7 -1\r\r\n",
        "  10   2 \n\n2\t\t7\n \n7\t -1\n",
        "10, 2\n2, 7\n7, -1\n",
        "10|2\n2|7\n7|-1\n",
        "10\xa02\n2 7\n7 -1\n",
        "\ufeff10;2;\n2;7;\n7;-1;\n;;\n",
        '"10","2"\n"2" , " 7"\n"7","-1"\n',
        '# a comment\n% another, with "a quote\n10 2 # a remark\n#3 4\n2 7\n// more\n7 -1\n',
        "a,b\n10,2\n2,7\n7,-1\n",
        "My graph\nof some four nodes\n\nleft right\n10 2\n2 7\n7 -1\n",
        "The graph of 2024\n10 2\n2 7\n7 -1\n",
        "Survey,\n,\nWho,Whom\n10,2\n2,7\n7,-1\n",
        "Survey, spring, final\n10,2\n2,7\n7,-1\n",
        "sep=;\nfrom;to\n10;2\n2;7\n7;-1\n",
        "Target,Source\n2,10\n7,2\n-1,7\n",
        "weight,to_id,from_id\n5,2,10\n5,7,2\n5,-1,7\n",
        "time,u,v\n5,10,2\n6,2,7\n9,7,-1\n",
        "who,whom,start,end\n10,2,5,6\n2,7,5,6\n7,-1,5,6\n",
        "left,right,0\n10,2,4\n2,7,4\n7,-1,4\n",
        ",Unnamed: 0,left,right\n0,0,10,2\n1,1,2,7\n2,2,7,-1\n",
        ",0,1\n0,10,2\n1,2,7\n2,7,-1\n",
        "Exported,2024\nx,y\n10,2\n2,7\n7,-1\n",
        ",left,right\n0,10,2\n1,2,7\n2,7,-1\n",
        '"left" "right"\n"1" 10 2\n"2" 2 7\n"3" 7 -1\n',
        ",,\n,10,2\n,2,7\n,7,-1\n",
        "a,b,note\n10,2,\n2,7,old\n7,-1,\n",
        "# target source\n2 10\n7 2\n-1 7\n",
        "# data\n#time,src,dst\n9,10,2\n8,2,7\n7,7,-1\n",
        "10,2.0\n2,7.0\n7,-1.00\n",
        "1.0e+01 2\n2 7\n7 -1\n",
        "From Node\tTo Node\n10\t2\n2\t7\n7\t-1\n",
        "10 2 0,5\n2 7 0,5\n7 -1 0,5\n",
        "10;2;0,5\n2;7;0,5\n7;-1;0,5\n",
        "10 2 {}\n2 7 {'weight': 4, 'kind': 'x y'}\n7 -1 {}\n",
    ],
)
def test_every_spelling_gives_the_same_integer_graph(save, text):
    for contents in text.encode(), gzip.compress(text.encode()):
        graph = read_graph(save(contents), directed=True, weight=False)
        assert graph.labels == (-1, 2, 7, 10)
        assert arcs(graph) == {(10, 2), (2, 7), (7, -1)}


@pytest.mark.parametrize(
    "text",
    [
        "Zoë,Ann Lee\nAnn Lee,Bo\nBo,Zoë\n",
        "Zoe\u0308\tAnn\xa0Lee\nAnn Lee\tBo\nBo\tZoë\n",
        'Zoë "Ann Lee"\n"Ann Lee"  Bo \nBo Zoë\n',
        "Friends, by year\nSource;Target\nZoë ; Ann Lee\nAnn Lee;Bo\nBo;Zoë\n",
        "Friends\nZoë,Ann Lee\nAnn Lee,Bo\nBo,Zoë\n",
        "Person,Friend\nZoë,Ann Lee\nAnn Lee,Bo\nBo,Zoë\n",
        "head\trelation\ttail\nZoë\tlikes\tAnn Lee\nAnn Lee\tlikes\tBo\nBo\tlikes\tZoë\n",
        "Zoë,Ann Lee,work\nAnn Lee,Bo,school\nBo,Zoë,work\n",
        "to_station,from_station\nAnn Lee,Zoë\nBo,Ann Lee\nZoë,Bo\n",
        "name1,name2\nZoë,Ann Lee\nAnn Lee,Bo\nBo,Zoë\n",
        "who,whom,since\nZoë,Ann Lee,2001\nAnn Lee,Bo,2002\nBo,Zoë,2003\n",
        ",who,whom\n0,Zoë,Ann Lee\n1,Ann Lee,Bo\n2,Bo,Zoë\n",
        'source,target,note\nZoë,Ann Lee,"two\nlines, ""quoted"""\nAnn Lee,Bo,\nBo,Zoë,x;y\n',
    ],
)
def test_every_spelling_gives_the_same_named_graph(save, text):
    graph = read_graph(save(text), directed=True)
    assert graph.labels == ("Ann Lee", "Bo", "Zoë")
    assert arcs(graph) == {("Zoë", "Ann Lee"), ("Ann Lee", "Bo"), ("Bo", "Zoë")}


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("007 008\n008 009\n", ("007", "008", "009")),
        (f"{10**30} 5\n5 {10**17}\n", (5, 10**17, 10**30)),
        (f"{-(10**17)} 5\n5 {10**17}\n", (-(10**17), 5, 10**17)),
        ("node1 node2\nnode3 node4\nnode4 node2\n", ("node1", "node2", "node3", "node4")),
        ("Site A,Site B\nSite B,Site C\n", ("Site A", "Site B", "Site C")),
        ("a b\nb c\nc 1\n1 2\n", ("1", "2", "a", "b", "c")),
        ('"Lee, A",C#\n"#x",C#\n', ("#x", "C#", "Lee, A")),
    ],
)
def test_labels_are_the_files_own_ids(save, text, labels):
    assert read_graph(save(text)).labels == labels


@pytest.mark.parametrize(
    ("text", "weight"),
    [
        ("1 2 0.5\n2 3 1\n", "weight"),
        ("1 2 9 5e-1\n2 3 9 1\n", "4"),
        ("a;b;Chance\n1;2;0,500\n2;3;1,000\n", "chance"),
        ("1 2 {'w': 7, 'p': 0.5}\n2 3 {'p': np.float64(1.0)}\n", "p"),
    ],
)
def test_a_named_weight_is_a_probability(save, text, weight):
    weighted = read_graph(save(text), weight=weight)
    assert weighted.to_dense().tolist() == [[1, 0.5, 0], [0.5, 1, 1], [0, 1, 1]]
    assert read_graph(save(text), weight=False).binary


@pytest.mark.parametrize(
    ("text", "weight", "message"),
    [
        ("1 2\n2 3\n4", None, "line 3: .* both ends"),
        ("# c\n1 2\n2 3 4\n5 6\n6 7\n", None, "line 3: .* same columns"),
        ("a,b\n,2\n2,3\n3,4\n", None, "line 2: an end is empty"),
        ("34\n1 2\n2 3\n", None, "line 1"),
        ("Ann Bo\nBo Cy\nNew York Bo\n", None, "line 3: .* quote"),
        ('a,b\nb,"c\nc,d\n', None, "line 2: .* not closed"),
        ('a,b\nb,"c\nc,d"\n', None, "close its quotes"),
        ("source,target\na,b\nsource,target\nb,c\n", None, "the header comes again"),
        ("source,target\n", None, "no edges"),
        ("1 -> 2\n2 -> 3\n", None, "(not a node|--columns)"),
        ("(1, 2)\n(2, 3)\n", None, " is not a node"),
        ("1 2;\n2 3;\n3 4;\n", None, "'2;' is not a node"),
        ("a b,\nb c,\nc d\n", None, "'b,' is not a node"),
        ("# nothing\n", None, "no data"),
        ("1 2\n2 3\n", "w", "names nothing"),
        ("1 2 0.5\n2 3 7\n", "w", "line 2: 7 is not a probability"),
        ("1 2 0.5\n2 3 nan\n", "w", "line 2: nan is not a probability"),
        ("1 2 0.5\n1 2 0.25\n", "w", "two weights"),
        ("a,b,weight\n1,2,1\n", "wieght", "did you mean 'weight'"),
        ("1 2 0.5 3\n2 3 1 3\n", "w", "choices are: 1, 2, 3, 4"),
    ],
)
def test_a_malformed_list_is_reported(save, text, weight, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(text), weight=weight)


DOUBTS = [
    ("Host,Guest\nAl,Bo\n", "--header", {"header": True}, "Al>Bo"),
    ("Host,Guest\nAl,Bo\n", "--no-header", {"header": False}, "Host>Guest Al>Bo"),
    ("0,1\nAl,Bo\n", "--header", {"header": True}, "Al>Bo"),
    ("AKT1 AKT2\nTP53 MYC\n", "--no-header", {"header": False}, "AKT1>AKT2 TP53>MYC"),
    ("Al,Bo,far\nBo,Cy,3\n", "word above numbers", {"header": False}, "Al>Bo Bo>Cy"),
    ("a,b,n\nAl,Bo,?\nCy,Di,3\nDi,Ed,4\n", "title", {"header": False}, "a>b Al>Bo Cy>Di Di>Ed"),
    ("1,2\n-,-\n2,3\n", "missing value", {"exact_names": True}, "1>2 2>3"),
    ("u v\nw x\n", "--no-header", {"header": False}, "u>v w>x"),
    ("source,target\nsource,a\n", "--header", {"header": True}, "source>a"),
    ("5 4\n1 2\n2 3\n3 4\n3 5\n", "numbers of nodes", {"header": True}, "1>2 2>3 3>4 3>5"),
    ("Al,Bo\nuser,item\nBo,Cy\n", "title", {"header": False}, "Al>Bo user>item Bo>Cy"),
    ("Friends of Bo\nBo Al\nAl Cy\nCy Bo\n", "title", {"header": False}, "Bo>Al Al>Cy Cy>Bo"),
    ("# Nodes: 4 Edges: 3\n1 2\n2 3\n", "cut short", {"header": False}, "1>2 2>3"),
    ("# Nodes: 4 Edges: 1\n10 20\n", "declares 4 nodes", {"header": False}, "10>20"),
    ("# Nodes: 2 Edges: 1\n1 2\n2 3\n", "declares 2 nodes", {"header": False}, "1>2 2>3"),
    ("# Nodes: 1,005 Edges: 2,000\n1 2\n", "2,000 edges", {"header": False}, "1>2"),
    ("shop,mate,0\nAl,Bo,3\nBo,Cy,1\n", "--header", {"header": True}, "Al>Bo Bo>Cy"),
    ("id,a,b\n1,10,2\n2,2,7\n", "--columns a,b", {"columns": ("a", "b")}, "10>2 2>7"),
    ("a,b\nb,c\n\nSource: survey, May\n", "--totals", {"totals": True}, "a>b b>c"),
    ("a,b,3\nb,c,4\nTotal,-,7\n", "--totals", {"totals": True}, "a>b b>c"),
    ("1 2 {'p': 0.5}\n2 3\n", "--no-weight", {"weight": False}, "1>2 2>3"),
    ("% sym dynamic\n1 2 +1\n1 2 -1\n", "remove an edge", {"header": False}, "1>2"),
    ("1,Al,Bo\n2,Bo,Cy\n", "--columns 2,3", {"columns": (2, 3)}, "Al>Bo Bo>Cy"),
    ("Al likes Bo\nBo likes Cy\n", "--columns 1,3", {"columns": (1, 3)}, "Al>Bo Bo>Cy"),
    ("year,a,b\n2020,1,2\n2021,3,4\n", "--columns a,b", {"columns": ("a", "b")}, "1>2 3>4"),
    ("#Ref\tA\tB\n71\t1\t2\n85\t2\t3\n", "--columns A,B", {"columns": ("A", "B")}, "1>2 2>3"),
    ("a,b,c,from,to\n9,8,7,1,2\n", "--columns from,to", {"columns": ("from", "to")}, "1>2"),
    (
        "day,who,whom\nMon,Al,Bo\nMon,Bo,Cy\n",
        "--columns",
        {"columns": ("who", "whom")},
        "Al>Bo Bo>Cy",
    ),
    ("ref,a,b\n71,4,8\n72,9,2\n73,8,3\n", "--columns a,b", {"columns": (2, 3)}, "4>8 9>2 8>3"),
    ("1 pp 2\n2 pp 3\n3 pp 1\n", "--columns 1,3", {"columns": (1, 3)}, "1>2 2>3 3>1"),
    ("0,1,2\n5,6,1.5\n6,7,2.5\n", "pandas numbers", {"header": True}, "5>6 6>7"),
    ("0 1 1 2 3\n1 0 2 1 0\n", "more than one edge", {"columns": (1, 2)}, "0>1 1>0"),
    ('"1,000",2\n2,1\n', "no integer", {"exact_names": True}, "1,000>2 2>1"),
    ("1 2 2 3\n", "more than one edge", {"columns": (1, 2)}, "1>2"),
    ("1,2\n2,3\nTotal,3\n", "--totals", {"totals": True}, "1>2 2>3"),
    ("a,b,3\nb,c,4\nAll,All,7\n", "--totals", {"totals": True}, "a>b b>c"),
    ("a,b\nb,c\n(2 rows)\n", "--totals", {"totals": True}, "a>b b>c"),
    ("4 2\n1 2 5\n2 3 6\n", "--header", {"header": True}, "1>2 2>3"),
    ("20 5 6\n40 6 7\n60 7 5\n", "--columns 2,3", {"columns": (2, 3)}, "5>6 6>7 7>5"),
    ("1,NA\n2,NA\n3,4\n", "not 'NA'", {"exact_names": True}, "1>NA 2>NA 3>4"),
    ("# 3 nodes, 5 edges\n1 2\n2 3\n", "cut short", {"header": False}, "1>2 2>3"),
    ("# Nodes: 3\n# Edges: 5\n1 2\n2 3\n", "cut short", {"header": False}, "1>2 2>3"),
    ("a,b,3\nb,c,4\n,,7\n", "line 3: .*--totals", {"totals": True}, "a>b b>c"),
    ("a,b\nTotal,b\n", "--no-totals", {"totals": False}, "a>b Total>b"),
    ("Bob,Al\nAl,BOB\n", "--exact-names", {"exact_names": True}, "Bob>Al Al>BOB"),
    ("Bob,Al\nAl,bob\n", "--no-exact-names", {"exact_names": False}, "Bob>Al Al>Bob"),
    ("a,b\nb,#N/A\n", "missing value", {"exact_names": True}, "a>b b>#N/A"),
    ("1,2\n2,3\n3,l4\n", "not 'l4'", {"exact_names": True}, "1>2 2>3 3>l4"),
    ("5 2.5\n2.5 7\n7 9\n", "no integer", {"exact_names": True}, "5>2.5 2.5>7 7>9"),
    ("go,c\n#py,go\nc,d\n", "line 2: .*--comments", {"comments": True}, "go>c c>d"),
    ("go,c\n#py,go\nc,d\n", "--no-comments", {"comments": False}, "go>c #py>go c>d"),
]


@pytest.mark.parametrize(("text", "message", "options", "right"), DOUBTS)
def test_a_doubt_is_an_error_that_one_argument_settles(save, text, message, options, right):
    with pytest.raises(InputError, match=message):
        read_graph(save(text), directed=True)
    graph = read_graph(save(text), directed=True, **options)
    assert {(str(u), str(v)) for u, v in arcs(graph)} == pairs(right)


@pytest.mark.parametrize(
    "text", ["node,Quay,Hill,Old Town\n", ",Quay,Hill\n", "5,6,1 6,7,1\n7,8,1 8,9,1\n"]
)
def test_a_line_that_is_no_single_edge_is_refused(save, text):
    with pytest.raises(InputError, match="--columns"):
        read_graph(save(text))


@pytest.mark.parametrize("text", ["1 2\n2 3\n1 2\n", "1 2\n2 1\n2 3\n3 2\n"])
def test_pairs_listed_all_one_way_or_all_both_ways_are_undirected(save, text):
    assert arcs(read_graph(save(text))) == {(1, 2), (2, 1), (2, 3), (3, 2)}


def test_stated_choices_are_followed_in_silence(save):
    path = save("1 2\n2 1\n2 3\n3 3\n")
    as_written = read_graph(path, directed=True, add_self_loops=False)
    assert as_written.to_dense().tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 1]]
    filled = read_graph(path, directed=False, add_self_loops=True)
    assert filled.to_dense().tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]


def test_the_description_says_how_the_file_was_read(save):
    path = save("Survey\nwho,whom,years\n1,2,5\n2,3,9\n")
    assert read_file(path).description == (
        f"Read {path} as an edge list: 3 nodes, 2 edges, undirected, self-loops added (separated "
        "by commas; 1 title line skipped; edges from 'who' to 'whom'; other columns: 'years')"
    )


@pytest.mark.parametrize("name", [int, lambda i: i * 10**12, lambda i: "n" * (i % 70) + f"é{i}"])
def test_a_list_of_many_blocks_agrees_with_networkx(tmp_path, name):
    peer = nx.relabel_nodes(nx.gnm_random_graph(5000, 40_000, seed=0, directed=True), name)
    nx.write_edgelist(peer, tmp_path / "edges.txt")
    graph = read_graph(tmp_path / "edges.txt", directed=True)
    assert graph.labels == tuple(sorted(peer))
    assert arcs(graph) == set(peer.edges)


def test_a_late_name_or_error_is_found_in_its_place(save):
    start = "".join(f"{i},{i + 1}\n" for i in range(60_000))
    graph = read_graph(save(start + '"x, y",0\n'), directed=True, exact_names=True)
    assert arcs(graph) == {(str(i), str(i + 1)) for i in range(60_000)} | {("x, y", "0")}
    with pytest.raises(InputError, match="line 60002"):
        read_graph(save(start + "\n5\n"))


def test_names_stay_apart_when_every_hash_collides(save, monkeypatch):
    monkeypatch.setattr(names, "_MULTIPLIER", np.uint64(0))
    graph = read_graph(save("a b\nb c\na c\n"), directed=True)
    assert arcs(graph) == {("a", "b"), ("b", "c"), ("a", "c")}


def test_a_mark_inside_quotes_is_no_separator(save):
    text = '"from" "to"\n"Al" "Doe, Jo"\n"Bo" "Doe, Jo"\n"Bo" "Roe, Ed"\n'  # As R writes a table.
    assert read_graph(save(text)).labels == ("Al", "Bo", "Doe, Jo", "Roe, Ed")


def test_a_quoted_line_is_a_comment_only_if_it_has_one_cell(save):
    text = '"# made by hand, today",\nsource,target\n"# 1",Al\nAl,Bo\n'
    assert read_graph(save(text)).labels == ("# 1", "Al", "Bo")


def test_padding_is_dropped_after_a_quoted_name_but_not_inside_it(save):
    text = 'source,target\n"Al" , "a 2"" , flat" \n'
    assert read_graph(save(text)).labels == ("Al", 'a 2" , flat')


@pytest.mark.parametrize(
    "head",
    [
        "# Directed graph: t.txt\n# Not the undirected one\n",
        "% asym unweighted\n",
        "action reveals\n",
        "% directed\n",
        "# directed=True\n",
        "// A directed network\n",
        "Directed graph\n",
    ],
)
def test_a_stated_direction_is_obeyed_unless_overruled(save, head):
    path = save(head + "1\t2\n2\t3\n")
    assert arcs(read_graph(path)) == {(1, 2), (2, 3)}
    assert not read_graph(path, directed=False).directed


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("# Nodes: 4 Edges: 2\n0 1\n1 3\n", (0, 1, 2, 3)),
        ("% sym unweighted\n% 1 3 3\n2 3\n", (1, 2, 3)),
        ("% bip unweighted\n% 1 1 2\n1 2\n", ("left 1", "right 1", "right 2")),
    ],
)
def test_declared_nodes_with_no_edge_are_kept(save, text, labels):
    graph = read_graph(save(text))
    assert graph.labels == labels
    assert graph.reveals(labels[-1]) != (labels[-1],)


@pytest.mark.parametrize(
    "head", ["# directed: false", "# Not directed", "# Films directed by Lee", "# Self-directed"]
)
def test_a_comment_that_states_no_arcs_makes_none(save, head):
    assert not read_graph(save(head + "\n1 2\n2 3\n")).directed


def test_comments_that_disagree_on_the_direction_need_a_choice(save):
    path = save("# The undirected form of a directed graph\n1 2\n2 3\n")
    with pytest.raises(InputError, match="--directed"):
        read_graph(path)
    assert read_graph(path, directed=True).directed


@pytest.mark.parametrize(
    ("name", "arc", "edge", "right"),
    [
        ("Edge Type", "Directed", "Undirected", "a>b b>c c>b"),
        ("is_directed", "yes", "no", "a>b b>c c>b"),
        ("directed", "0", "0", "a>b b>a b>c c>b"),
        ("type", "friend", "mutual", "a>b b>a b>c c>b"),
        ("role", "directed", "acted", "a>b b>a b>c c>b"),
        ("travel_time", "0.5", "0", "a>b b>a b>c c>b"),
        ("n_calls", "3", "0", "a>b b>a"),
    ],
)
def test_a_third_column_says_what_its_name_and_cells_mean(save, name, arc, edge, right):
    graph = read_graph(save(f"source,target,{name}\na,b,{arc}\nb,c,{edge}\n"))
    assert graph.binary
    assert arcs(graph) == pairs(right)


@pytest.mark.parametrize(("cells", "right"), [(("50%", "25 %"), 0.25), (("yes", "no"), 0)])
def test_percentages_and_answers_may_be_probabilities(save, cells, right):
    path = save("source,target,seen\na,b,{}\nb,c,{}\n".format(*cells))
    with pytest.raises(InputError, match="--weight seen"):
        read_graph(path)
    assert read_graph(path, weight="seen").to_dense()[1, 2] == right


def test_the_zeros_of_a_stacked_matrix_are_no_edges_but_a_time_of_zero_is_one(save):
    rows = ["1 2 0", "1 3 5", "1 4 0", "2 3 7", "2 4 0", "3 4 2"]
    assert read_graph(save("\n".join(rows))).edge_count == 3
    assert read_graph(save("\n".join(rows[:5]))).edge_count == 5
    timed = [f"{row[:3]} {time}" for time, row in enumerate(rows)]
    assert read_graph(save("\n".join(timed))).edge_count == 6


def test_a_header_that_the_edges_or_the_caller_bear_out_is_silent(save):
    assert not read_graph(save("# Directed graph\n# Nodes: 2 Edges: 2\n1 2\n2 1\n")).directed
    assert not read_graph(save("% sym unweighted\n1 2\n2 1\n2 3\n")).directed
    assert read_graph(save("% asym unweighted\n1 2\n2 3\n"), directed=True).directed
    assert read_graph(save("u v n\nw x 5\nx y 1\n")).labels == ("w", "x", "y")


def test_the_sides_of_a_bipartite_list_stay_apart(save):
    graph = read_graph(save("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n"), directed=True)
    assert graph.labels == ("left 1", "left 2", "right 1", "right 2")
    assert arcs(graph) == {("left 1", "right 1"), ("left 1", "right 2"), ("left 2", "right 1")}
    assert read_graph(save("% bip unweighted\n1 3\n2 3\n")).labels == (1, 2, 3)


@pytest.mark.parametrize("name", ["[[Quay]]", "[{x}]", "<!x>", "<graphmlx>", "*network", "{x}"])
def test_a_first_character_chooses_no_format(save, name):
    assert set(read_graph(save(f"{name} b\nb c\nc {name}\n")).labels) == {name, "b", "c"}


@pytest.mark.parametrize(
    "text",
    [
        "n6 n1\nn2 n6\nn1 n2\n",
        "b1 a2\na3 b1\na1 a2\nc1 d3\n",
        "item hub\nhub user\nuser item\nleaf hub\n",
        "a b 2020-01-01\nc d 2021-05-06\n",
        "a b True\nb c False\n",
        "a\tb\tNA\nb\tc\t0.5\n",
        "1 0 1\n2 0 1\n3 1 2\n4 1 2\n5 2 1\n",
        "0 1 1\n1 2 2\n2 3 3\n",
    ],
)
def test_an_edge_that_reads_like_a_header_is_kept(save, text):
    graph = read_graph(save(text), directed=True, weight=False)
    found = {tuple(map(str, arc)) for arc in arcs(graph)}
    assert found == {tuple(line.split()[:2]) for line in text.splitlines()}


@pytest.mark.parametrize(
    "text",
    [
        ",left,right\n7,a,b\n3,b,c\n",
        "Unnamed: 0,left,right\n7,a,b\n3,b,c\n",
        "left,right,p\na,b,0.5\nb,c,NA\n",
        "source_name,source_id,target_id,target_name\na,1,2,b\nb,2,3,c\n",
    ],
)
def test_a_header_is_found_above_an_index_or_holes(save, text):
    assert arcs(read_graph(save(text), directed=True, weight=False)) == {("a", "b"), ("b", "c")}


def test_nodes_may_be_called_source_and_target(save):
    path = save("source,target,p\nsource,a,0.5\na,target,1\n")
    assert arcs(read_graph(path, directed=True, weight="p")) == {("source", "a"), ("a", "target")}


def test_four_edges_under_four_names_are_no_matrix(save):
    path = save(",source,target,p\n0,9,19,0.5\n1,9,7,0.25\n2,8,9,0.25\n3,7,19,1\n")
    assert arcs(read_graph(path, directed=True, weight="p")) == {(9, 19), (9, 7), (8, 9), (7, 19)}


def test_weights_in_the_range_of_the_ids_are_no_end(save):
    text = "".join(f"{u} {v} {(u * v) % 97 + 1}\n" for u in range(4) for v in range(u + 1, 100))
    assert read_graph(save(text)).labels == tuple(range(100))


def test_one_row_of_names_may_be_a_header_alone(save):
    path = save("node,Quay,Hill,Pier\n", "graph.csv")
    with pytest.raises(InputError, match=r"only row may be a header.*columns=\(1, 2\)"):
        read_graph(path)
    assert read_graph(path, columns=(1, 2)).labels == ("Quay", "node")


@pytest.mark.parametrize("separator", " \t")
@pytest.mark.parametrize("columns", [None, ("from", "to")])
def test_a_short_header_above_row_numbers_with_gaps_needs_a_choice(save, separator, columns):
    path = save("from to weight\n3 1 2 5\n7 2 4 0\n9 4 5 6\n".replace(" ", separator))
    with pytest.raises(InputError, match="--columns 2,3"):
        read_graph(path, columns=columns)
    assert arcs(read_graph(path, columns=(2, 3), directed=True)) == {(1, 2), (4, 5)}


def test_a_short_header_may_leave_out_the_probabilities(save):
    graph = read_graph(save("source,target\n1,2,0.5\n2,3,1\n"), weight="3")
    assert graph.to_dense()[1].tolist() == [0.5, 1, 1]


def test_a_nested_attribute_hides_no_other(save):
    path = save("1 2 {'p': 0.5, 'old': {'n': 3, 'p': 1}}\n2 3 {'p': 1, 'old': {}}\n")
    assert read_graph(path, weight="p").to_dense()[1].tolist() == [0.5, 1, 1]


def test_a_late_zero_of_a_stacked_matrix_is_no_edge(save):
    rows = (f"{u} {v} {0 if u == 19 else 3}\n" for u in range(20) for v in range(20))
    assert read_graph(save("".join(rows))).reveals(19) == (19,)
