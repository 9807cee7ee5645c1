"""Tables of features, and of rewards by node."""

import gzip

import numpy as np
import pytest

from graphopt import FeedbackGraph, InputError, read_table
from graphopt.formats import read_nodes, read_values


def read_rewards(path, graph):
    return read_values(path, graph, "reward")


@pytest.mark.parametrize(
    "text",
    [
        "x,y,kind\n1.5,-2,a b\n1200,0.25,é\n",
        "\ufeffx;y;kind\r\n1,5;\u22122;a b\r\n1200;0,25;é",
        "sep=;\nx;y;kind;;\n1.5;-2;a b;;\n;;;;\n1.2E+03;0.25;é;;\n;;;;\n",
        "Report,,\n,,\nx , y , kind\n1.5 , -2 , a b\n\n1200 , 0.25 , é\n",
        "Report, spring, final\n\nx,y,kind\n1.5,-2,a b\n1200,0.25,é\n",
        "Numbers,,Words\nx,y,kind\n1.5,-2,a b\n1200,0.25,é\n",
        '"x","y","kind"\n"1,5","-2","a b"\n"1200","0,25","é"\n',
        "# exported\nx\ty\tkind\n1.5\t-2\ta b\n# a remark\n1200\t.25\té\n",
        ",x,y,kind\n0,1.5,-2,a b\n1,1200,0.25,é\n",
        "# x,y,kind\n1.5,-2,a b\n1200,0.25,é\n",
        'x y kind\n1.5 -2 "a b"\n1200 0.25 é\n',
    ],
)
def test_every_spelling_gives_the_same_table(save, text):
    for contents in text.encode(), gzip.compress(text.encode()):
        table = read_table(save(contents))
        assert (table.columns, len(table)) == (("x", "y", "kind"), 2)
        assert table.numbers(["Y", "x"]).tolist() == [[-2, 1.5], [0.25, 1200]]
        assert table.text("kind") == ["a b", "é"]


def test_a_table_of_many_blocks_keeps_its_order(save):
    values = np.random.default_rng(0).normal(size=(20_000, 2))
    table = read_table(save("x,y\n" + "".join(f"{x},{y}\n" for x, y in values)))
    assert np.array_equal(table.numbers(["x", "y"]), values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,n/a\n", "line 3: in column 'y', 'n/a' is not a finite number"),
        ("x,y\n1,2\n3,1_0\n", "line 3: in column 'y', '1_0'"),
        ("x,y\n1,\n3,4\n", "line 2: in column 'y', a number is missing"),
        ('x,y,z\n1,2,"a\nb"\n3,inf,c\n', "line 4: in column 'y', 'inf'"),
        ('x,y\n1,"1,250"\n3,4\n', "line 2: .*'1,250' is ambiguous"),
        ("x;y\n1;52.000\n3;4\n", "line 2: .*'52.000' is ambiguous"),
        ("x;y\n1,5;2\n3;1.200\n", "line 3: .*different decimal marks"),
        ("x,y\n1,2\n3,4\n5,6\n3,4,5\n", "line 5: .*3 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line [12]"),
        ("x,y\n1,2\n3", "line 3: '3' is 1 cell"),
        ("x,yy\n1,2\n", "unknown column 'y'.*did you mean 'yy'"),
        ("x,y,x\n1,2,3\n", "2 columns are named 'x'"),
        ("0.5,2\n3,4\n", "line 1: the table needs a header"),
        ("x,y\n", "no rows"),
    ],
)
def test_a_bad_table_is_reported(save, text, message):
    with pytest.raises(InputError, match=message):
        read_table(save(text)).numbers(["x", "y"])


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        (["Bo", "Ann Lee"], "Ann Lee,2\nBo,0.5\n"),
        (["Bo", "Ann Lee"], "Estimates\nwho;how good\nAnn Lee;2\nBo;0,5\n"),
        (["Bo", "Ann Lee"], "reward,node\n2,Ann Lee\n0.5,Bo\n"),
        (["Bo", "Ann Lee"], "Node,plays,Rewards\nAnn Lee,9,2\nBo,9,0.5\n"),
        (["Bo", "Ann Lee"], "id,node,reward_sd,reward\n1,Ann Lee,9,2\n2,Bo,9,0.5\n"),
        (["Bo", "Ann Lee"], "arm,p_value,mean\nAnn Lee,9,2\nBo,9,0.5\n"),
        (["Bo", "Ann Lee"], "node,reward_sd,mean\nAnn Lee,9,2\nBo,9,0.5\nTotal,18,2.5\n"),
        (["Bo", "Ann Lee"], ",index,0\n0,Ann Lee,2\n1,Bo,0.5\n"),
        (["Bo", "Ann Lee"], ",0\nAnn Lee,2\nBo,0.5\n"),
        (["Bo", "Ann Lee"], ",who,score\n0,Ann Lee,2\n1,Bo,0.5\n"),
        ([7, 0], "0 2\n7 0.5\n"),
        ([7, 0], "node,reward\n0.0,2\n7.0,0.5\n"),
    ],
)
def test_rewards_go_by_name(save, labels, text):
    graph = FeedbackGraph(np.eye(2), labels=labels)
    assert read_rewards(save(text), graph).tolist() == [0.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n2\n", "line 1: each line needs a node and its reward"),
        ("Ann,1\n", "no value for node 'Bob'"),
        ("Ann,1\nBobb,2\n", "line 2: 'Bobb' is not a node.*did you mean 'Bob'"),
        ("Ann,1\nBob,2\nAnn,3\n", "line 3: 'Ann' already came on line 1"),
        ("Ann,n/a\nBob,2\n", "line 1: 'n/a'"),
        ("node,loss\nAnn,1\nBob,2\n", "negate it"),
        ("node,mean_loss,plays\nAnn,1,5\nBob,2,5\n", "Name their two columns"),
        ("node,p_value,score\nAnn,1,5\nBob,2,5\n", "Name their two columns"),
        ("node,reward lost (regret)\nAnn,1\nBob,2\n", "negate it"),
        ("Ann,1,5\nBob,2,5\n", r"graph.txt:1,3"),
    ],
)
def test_bad_rewards_are_reported(save, text, message):
    with pytest.raises(InputError, match=message):
        read_rewards(save(text), FeedbackGraph(np.eye(2), labels=["Ann", "Bob"]))


def test_true_and_false_are_one_and_zero(save):
    table = read_table(save("phone,desk,best\nTrue,FALSE,a\nfalse,TRUE,b\n"))
    assert table.numbers(["phone", "desk"]).tolist() == [[1, 0], [0, 1]]
    assert table.text("phone") == ["True", "false"]
    assert read_table(save("true,guess\n1,2\n")).columns == ("true", "guess")
    with pytest.raises(InputError, match="needs a header"):
        read_table(save("True,False,a\nFalse,True,b\n"))


def test_a_quoted_name_may_run_over_a_line_end(save):
    table = read_table(save('"price\nin euros",age,kind\n1,2,a\n3,4,b\n'))
    assert table.columns == ("price\nin euros", "age", "kind")


TOWNS = FeedbackGraph(np.eye(3), labels=["Quay", "Old\xa0Town", "Pier 2"])


def test_one_table_may_hold_every_kind_of_value(save):
    path = save("costs;Node;weight;target\n1;Pier 2;4;1\n0;Quay;5;0\n2,5;Old Town;6;TRUE\n")
    assert read_values(path, TOWNS, "cost").tolist() == [0, 2.5, 1]
    assert read_values(path, TOWNS, "weight").tolist() == [5, 6, 4]
    assert read_nodes(path, TOWNS) == ["Old\xa0Town", "Pier 2"]
    with pytest.raises(InputError, match="Name their two columns"):
        read_values(path, TOWNS, "gain")


def test_a_file_of_rewards_is_not_taken_for_costs(save):
    path = save("node,mean reward\nPier 2,4\nQuay,5\nOld Town,6\n")
    with pytest.raises(InputError, match="would be read as costs"):
        read_values(path, TOWNS, "cost")


@pytest.mark.parametrize("row", ["%s,-1", "%s,NaN", "%s,-inf", "%s,", "%s,n/a", "%s", "%.0s"])
@pytest.mark.parametrize("header", ["", "node,cost\n"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_bad_value_is_an_error_that_names_its_node(save, row, header, place):
    rows = ["Old Town,1", "Pier 2,1"]
    rows.insert(place, row % "Quay")
    with pytest.raises(InputError, match="'Quay'"):
        read_values(save(header + "\n".join(rows)), TOWNS, "cost")


@pytest.mark.parametrize(
    "text",
    [
        "Old Town\nPier 2\n",
        '\ufeffTargets,\r\n"Old Town",\r\n,\r\n Pier 2 ,',
        "Quay,False\nOld Town,True\nPier 2,True\n",
    ],
)
def test_nodes_are_listed_or_flagged(save, text):
    assert read_nodes(save(text), TOWNS) == ["Old\xa0Town", "Pier 2"]


def test_listed_nodes_may_be_numbers(save):
    assert read_nodes(save("node\n2\n0.0\n"), FeedbackGraph(np.eye(3))) == [2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Quai\nOld Town\n", "line 1: 'Quai' is not a node.*did you mean 'Quay'"),
        ("Quay\nPier 3\n", "'Pier 3' is not a node.*did you mean 'Pier 2'"),
        ("node\n", "names no node"),
        ("Quay\nQuay\n", "line 2: 'Quay' already"),
        ("Quay,2\nOld Town,1\nPier 2,0\n", "line 1: 2 must be 0 or 1.*'Quay'"),
        ("node,keep\nQuay,no\nOld Town,yes\n", "line 2: 'no' is not a finite number.*'Quay'"),
        ("Old Town,1\nPier 2,0\n", "no value for node 'Quay'"),
    ],
)
def test_bad_nodes_are_reported(save, text, message):
    with pytest.raises(InputError, match=message):
        read_nodes(save(text), TOWNS)


def test_holes_are_read_only_on_request(save):
    table = read_table(save("x;y;kind\n1,5;NA;a\n\n# a note; or two;\n#N/A;2;\n;null;b\n"))
    expected = [[1.5, np.nan], [np.nan, 2], [np.nan, np.nan]]
    np.testing.assert_array_equal(table.numbers(["x", "y"], missing=True), expected)
    assert (table.text("kind", missing=True), table.lines) == (["a", "", "b"], (2, 5, 6))
    with pytest.raises(InputError, match="line 5: in column 'kind', the cell is empty"):
        table.text("kind")


@pytest.mark.parametrize(
    "text",
    [
        ",cost,weight\n0,1,7\n1,2,8\n2,0,9\n",
        ",weight,cost\n2,9,0\n0,7,1\n1,8,2\n",
        "shop,cost,weight\n2,0,9\n0,1,7\n1,2,8\n",
        "id,name,weight\n11,0,7\n12,1,8\n13,2,9\n",
        ",shop,weight\n0,2,9\n1,0,7\n2,1,8\n",
        "node,2024\n0,7\n1,8\n2,9\n",
    ],
)
def test_the_names_are_found_under_any_header(save, text):
    assert read_values(save(text), FeedbackGraph(np.eye(3)), "weight").tolist() == [7, 8, 9]


def test_two_columns_that_list_the_nodes_are_an_error(save):
    with pytest.raises(InputError, match="Name their two columns"):
        read_values(save("id,label,cost\n0,1,5\n1,0,6\n"), FeedbackGraph(np.eye(2)), "cost")


@pytest.mark.parametrize(
    "text", [",node\n0,1\n1,0\n", "sep=,\nOur shops\n\nnode\n1\n0\n", "# In May\n1\n0\n"]
)
def test_listed_nodes_may_have_titles_or_row_numbers(save, text):
    assert read_nodes(save(text), FeedbackGraph(np.eye(2))) == [1, 0]


def test_a_table_checks_its_arguments(save):
    table = read_table(save("x,y\n1,\n2,3\n"))
    for read in table.numbers, table.text:
        with pytest.raises(InputError, match="missing must be true or false"):
            read("y", missing="false")
        with pytest.raises(InputError, match="unknown column"):
            read(None)


def test_the_name_of_a_series_is_its_header(save):
    graph = FeedbackGraph(np.eye(2), labels="ab")
    assert read_rewards(save(",2024\nb,1\na,2\n"), graph).tolist() == [2, 1]
    assert read_table(save(",x\n0,5\n1,6\n")).numbers("x").tolist() == [[5], [6]]
    with pytest.raises(InputError, match="'loss' would be read as rewards"):
        read_rewards(save(",loss\nb,1\na,2\n"), graph)


@pytest.mark.parametrize(
    "last",
    [
        "Total,,7",
        ",Grand Total,99",
        "SUM:,,7\n,,\n# the end",
        ",,7",
        "every,shop,7",
        "Total sales,,9",
        "**All**,,9",
    ],
)
def test_a_row_that_may_be_totals_needs_a_choice(save, last):
    path = save(f"shop,item,sold\na,tea,1\nb,milk,2\nc,rice,4\n{last}\n")
    with pytest.raises(InputError, match=r"line 5: the last row .*--totals.*--no-totals"):
        read_table(path)
    assert read_table(path, totals=True).numbers(["sold"]).ravel().tolist() == [1, 2, 4]
    assert len(read_table(path, totals=False)) == 4


@pytest.mark.parametrize(
    "rows", ["2,0 3,0 5,0", "1,5 2,5 4,5 7,5", "0,0 1,0 0,0 1,0", "0,0 0,0 0,0 0,0"]
)
def test_a_sum_by_chance_is_data(save, rows):
    assert len(read_table(save("x,y\n" + rows.replace(" ", "\n")))) == len(rows.split())


def test_a_header_of_numbers_needs_a_choice(save):
    path = save("0.5,2\n3,4\n")
    assert read_table(path, header=True).numbers(["0.5"]).tolist() == [[3]]
    assert read_table(path, header=False).numbers(["2"]).tolist() == [[2], [4]]


def test_the_columns_of_values_may_be_named(save):
    path = save("shop,low,high\nQuay,1,4\nPier 2,3,inf\nOld Town,2,5\n")
    with pytest.raises(InputError, match=r'columns=\("shop", "high"\)'):
        read_values(path, TOWNS, "cost")
    assert read_values(path, TOWNS, "cost", ("shop", "low")).tolist() == [1, 2, 3]
    assert read_values(path, TOWNS, "cost", ("1", "3")).tolist() == [4, 5, np.inf]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kinds", [["total", "partial", "total"], ["rum", "gin", "sumac"]])
def test_a_category_is_not_taken_for_totals(save, kinds):
    table = read_table(save("kind,x\n" + "".join(f"{kind},1\n" for kind in kinds)))
    assert table.text("kind") == kinds


@pytest.mark.parametrize(
    "text",
    [
        "item,x\na,1.11\nb,2.22\nc,3.33\nd,6.67\n",
        "item,x,y\na,1,0.5\nb,2,1\nc,4,2\nd,7,1.17\n",
        "item,x\na,1\nb,2\nc,6\nMean,3\n",
        "item,x\na,1\nb,2\nc,6\nTOTAL SALES,10\n",
        "id,x\n1,10\n2,20\n3,40\n4,70\n",
        "item,x\na,1\nb,2\nc,6\nTotal,9\nAverage,3\n",
    ],
)
def test_totals_may_be_rounded_numbered_or_followed_by_averages(save, text):
    with pytest.raises(InputError, match="--totals"):
        read_table(save(text))
    assert len(read_table(save(text), totals=True)) == 3


def test_a_name_that_begins_with_total_is_data(save):
    assert len(read_table(save("film,x\nAlien,1\nTotal Recall,2\n"))) == 2


@pytest.mark.parametrize("separator", " \t,")
def test_the_row_numbers_of_r_need_no_cell_in_the_header(save, separator):
    table = read_table(save('"x" "y"\n"1" 3 0.5\n"2" 5 6\n'.replace(" ", separator)))
    assert (table.columns, table.numbers(["x", "y"]).tolist()) == (("x", "y"), [[3, 0.5], [5, 6]])
