"""Edge lists as people save them."""

import gzip

import networkx as nx
import numpy as np
import pytest

from graphopt import InputError, InputWarning, read_graph
from graphopt.formats import read_file
from graphopt.formats.edgelist import node_ids as names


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
        "id,left,right\n1,10,2\n2,2,7\n3,7,-1\n",
        ",0,1\n0,10,2\n1,2,7\n2,7,-1\n",
        "Exported,2024\nx,y\n10,2\n2,7\n7,-1\n",
        ",left,right\n0,10,2\n1,2,7\n2,7,-1\n",
        '"left" "right"\n"1" 10 2\n"2" 2 7\n"3" 7 -1\n',
        ",,\n,10,2\n,2,7\n,7,-1\n",
        "a,b,note\n10,2,\n2,7,old\n7,-1,\n",
        "From Node\tTo Node\n10\t2\n2\t7\n7\t-1\n",
        "10 2 0,5\n2 7 0,5\n7 -1 0,5\n",
        "10;2;0,5\n2;7;0,5\n7;-1;0,5\n",
        "10 2 {}\n2 7 {'weight': 4, 'kind': 'x y'}\n7 -1 {}\n",
    ],
)
def test_every_spelling_gives_the_same_integer_graph(save, text):
    for contents in text.encode(), gzip.compress(text.encode()):
        graph = read_graph(save(contents), directed=True)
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
        "Guest A,Guest B\nZoë,Ann Lee\nAnn Lee,Bo\nBo,Zoë\n",
        "V1,V2\nZoë,Ann Lee\nAnn Lee,Bo\nBo,Zoë\n",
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
def test_weights_are_ignored_unless_named(save, text, weight):
    weighted = read_graph(save(text), weight=weight)
    assert weighted.to_dense().tolist() == [[1, 0.5, 0], [0.5, 1, 1], [0, 1, 1]]
    plain = read_file(save(text))
    assert plain.graphs[0].binary
    assert "ignored" in plain.description


@pytest.mark.parametrize(
    ("text", "weight", "message"),
    [
        ("1 2\n2 3\n4", None, "line 3: .* both ends"),
        ("# c\n1 2\n2 3 4\n5 6\n6 7\n", None, "line 3: .* same columns"),
        ("a,b\n,2\n2,3\n3,4\n", None, "line 2: .* empty in column 1; .* both ends"),
        ("34\n1 2\n2 3\n", None, "line 1"),
        ("Ann Bo\nBo Cy\nNew York Bo\n", None, "line 3: .* quote"),
        ('a,b\nb,"c\nc,d\n', None, "line 2: .* not closed"),
        ('a,b\nb,"c\nc,d"\n', None, "line 2: .* close its quotes"),
        ("source,target\na,b\nsource,target\nb,c\n", None, "line 3: the header comes again"),
        ("source,target\n", None, "no edges"),
        ("1 -> 2\n2 -> 3\n", None, "line 1: '->' is not a node"),
        ("(1, 2)\n(2, 3)\n", None, "line 1: .* is not a node"),
        ("1 2;\n2 3;\n3 4;\n", None, "line 1: '2;' is not a node"),
        ("a b,\nb c,\nc d\n", None, "line 1: 'b,' is not a node"),
        ("# nothing\n", None, "no data"),
        ("1 2\n2 3\n", "w", "no edge weights"),
        ("1 2 0.5\n2 3 7\n", "w", "line 2: 7 is not a probability"),
        ("1 2 0.5\n2 3 nan\n", "w", "line 2: 'nan' is not a finite number"),
        ("1 2 0.5\n2 1 0.25\n", "w", "two weights"),
        ("a,b,weight\n1,2,1\n", "wieght", "did you mean 'weight'"),
        ("1 2 0.5 3\n2 3 1 3\n", "w", "--weight 3"),
    ],
)
def test_a_malformed_list_is_reported(save, text, weight, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(text), weight=weight)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 1\n2 3\n", "of 2 pairs, the file lists 1 both ways.*--directed"),
        ("1 2\n2 3\n3 3\n", "only 1 of the 3 nodes.*add_self_loops=False"),
        ("0,1\nAl,Bo\nBo,Cy\n", "line 1: .* may be a header"),
        ("a1 a2\nb1 b2\n", "line 1: .* read as an edge"),
        ("Host,Guest\nAl,Bo\nBo,Cy\n", "line 1: .* may be a header"),
        ("source,target\nsource,a\na,target\n", "line 1: .* may be a header"),
        ("1,2\n2,3\nTotal,3\n", "line 3: most ids are integers, but not 'Total'"),
        ("#N/A,2\n1,2\n2,3\n", "line 1: most ids are integers, but not '#N/A'"),
        ("Bob,Ann\nAnn,Cy\nCy,BOB\n", "'BOB' and 'Bob' were read as two nodes"),
        ("1.0,2.0\n2.0,3.0\n3.0,1\n", "two nodes"),
        ("5 0.5\n0.5 7\n7 0.25\n", "no plain integer.*--format matrix"),
        ("1.0,2.0\n2.0,14.0\n", "line 1: 1.0 is no plain integer"),
        ("a,b,weight\na,c,0.5\nb,c,1\n", "line 1: .* may be a header"),
        ("n1,n2\n1,0\n0,1\n", "square was read as edges"),
        ("Ann Lee Bo Ray\nBo Ray Ann Lee\n", "line 1: .* if names have spaces"),
        ("New York Bo\nBo Al\nAl Cy\nCy Bo\n", "line 1: .* skipped as a title"),
        ("go,rust\n#python,go\nrust,zig\n", "line 2: .* skipped as a comment"),
        ("5 4\n1 2\n2 3\n3 4\n3 5\n", "line 1: .* numbers of nodes and edges"),
        ("# Nodes: 4 Edges: 3\n1 2\n2 3\n", "cut short"),
    ],
)
def test_a_doubtful_reading_warns_the_caller(save, text, message):
    with pytest.warns(InputWarning, match=message) as caught:
        read_graph(save(text))
    assert caught[0].filename == __file__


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
        "by commas; 1 title line skipped; header row: edges from 'who' to 'whom'; "
        "column 'years' ignored)"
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
    with pytest.warns(InputWarning, match="line 60001"):
        graph = read_graph(save(start + '"x, y",0\n'), directed=True)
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
    ("text", "message"),
    [
        ("# Directed graph: t.txt\n1\t2\n2\t3\n", "says that the graph is directed.*--directed"),
        ("% asym unweighted\n1 2\n2 3\n", "says that the graph is directed"),
        ("% sym unweighted\n% 3 3 3\n1 2\n2 3\n", "declares 3 edges.*cut short"),
        ("% bip unweighted\n% 2 2 3\n1 1\n2 2\n", "declares 5 nodes, but the file has 4"),
        ("# Nodes: 4 Edges: 2\n1 2\n2 3\n", "declares 4 nodes.*without an edge"),
        ("% sym dynamic\n1 2 +1\n2 3 +1\n1 2 -1\n", "remove an edge"),
        ("u v\nw x\nx y\n", "read as a header, but may be an edge"),
        ("n1,n2\nk3,m14\nm14,k5\n", "read as a header, but may be an edge"),
        ("node,Quay,Hill,Old Town\n", "read as one edge"),
        (",Quay,Hill\n", "read as one edge"),
        ("0,0,1 0,1,1 1,1,1 2,2,1\n", "read as one edge"),
        ("5,6,1 6,7,1\n7,8,1 8,9,1\n", "read as one edge"),
        ("Hill|Qu\n", "read as graph6, but each has a bar"),
    ],
)
def test_what_a_file_declares_or_resembles_is_not_passed_over(save, text, message):
    with pytest.warns(InputWarning, match=message):
        read_graph(save(text))


def test_a_header_that_the_edges_or_the_caller_bear_out_is_silent(save):
    assert not read_graph(save("# Directed graph\n# Nodes: 2 Edges: 2\n1 2\n2 1\n")).directed
    assert not read_graph(save("% sym unweighted\n1 2\n2 1\n2 3\n")).directed
    assert read_graph(save("% asym unweighted\n1 2\n2 3\n"), directed=True).directed
    assert read_graph(save("u v p\nw x 0.5\nx y 1\n")).labels == ("w", "x", "y")


def test_the_sides_of_a_bipartite_list_stay_apart(save):
    graph = read_graph(save("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n"), directed=True)
    assert graph.labels == ("left 1", "left 2", "right 1", "right 2")
    assert arcs(graph) == {("left 1", "right 1"), ("left 1", "right 2"), ("left 2", "right 1")}
    assert read_graph(save("% bip unweighted\n1 3\n2 3\n")).labels == (1, 2, 3)


@pytest.mark.parametrize("name", ["[[Quay]]", "[{x}]", "<!x>", "<graphmlx>", "*network", "{x}"])
def test_a_first_character_chooses_no_format(save, name):
    assert set(read_graph(save(f"{name} b\nb c\nc {name}\n")).labels) == {name, "b", "c"}


def test_comments_that_place_the_ends_elsewhere_get_a_warning(save):
    for text in ("# target source\n1 0\n2 1\n", "# data\n#time,src,dst\n9,1,2\n8,2,3\n"):
        with pytest.warns(InputWarning, match="if it is the header, remove its #"):
            read_graph(save(text), directed=True)
    assert read_graph(save("# source target\n1 0\n2 1\n"), directed=True).reveals(2) == (1, 2)
    lists = "0 1 2\n1 2 3\n2 3 0\n3 0 1\n"
    for path in (save("#\n# GMT Fri Dec 25\n# \n" + lists), save(lists, "ring.adjlist")):
        with pytest.warns(InputWarning, match="networkx's adjacency list"):
            read_graph(path, directed=True)


@pytest.mark.parametrize(
    "text",
    [
        "n6 n1\nn2 n6\nn1 n2\n",
        "b1 a2\na3 b1\na1 a2\nc1 d3\n",
        "item hub\nhub user\nuser item\nleaf hub\n",
        "a b True\nb c False\n",
        "a\tb\tNA\nb\tc\t0.5\n",
        "1 0 1\n2 0 1\n3 1 2\n4 1 2\n5 2 1\n",
        "0 1 1\n1 2 2\n2 3 3\n",
    ],
)
def test_an_edge_that_reads_like_a_header_is_kept(save, text):
    found = {tuple(map(str, arc)) for arc in arcs(read_graph(save(text), directed=True))}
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
    assert arcs(read_graph(save(text), directed=True)) == {("a", "b"), ("b", "c")}


def test_nodes_may_be_called_source_and_target(save):
    path = save("source,target,p\nsource,a,0.5\na,target,1\n")
    assert arcs(read_graph(path, directed=True, weight="p")) == {("source", "a"), ("a", "target")}


def test_four_edges_under_four_names_are_no_matrix(save):
    path = save(",source,target,p\n0,9,19,0.5\n1,9,7,0.25\n2,8,9,0.25\n3,7,19,1\n")
    assert arcs(read_graph(path, directed=True)) == {(9, 19), (9, 7), (8, 9), (7, 19)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,Al,Bo\n1,Bo,Cy\n", "column 1 seems to number the rows"),
        ("0,19,31\n1,23,88\n2,23,19\n3,31,88\n4,88,23\n", "column 1 seems to number the rows"),
        ("year,count,from,to\n2020,5,1,2\n2021,6,2,3\n", "not between 'from', 'to'"),
        ("AKT1,AKT2\nTP53,MYC\n", "read as a header, but may be an edge"),
        ("Ann,Bob\nuser,item\nCy,Dee\nDee,Ann\n", "skipped as a title, though it names a node"),
    ],
)
def test_a_doubtful_choice_of_rows_or_columns_gets_a_warning(save, text, message):
    with pytest.warns(InputWarning, match=message):
        read_graph(save(text), directed=True)


def test_a_self_loop_of_probability_0_is_not_raised_in_silence(save):
    path = save("from,to,p\na,a,0\na,b,1\n")
    with pytest.warns(InputWarning, match="probability 0 at 'a' was raised"):
        assert read_graph(path, weight="p").self_loop_count == 2
    assert read_graph(path, weight="p", add_self_loops=False).self_loop_count == 0
