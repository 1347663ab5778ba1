from fractions import Fraction as F

import openpyxl
import pytest

from lemmaformer.builders.tables.table import read_float_samples, read_points, read_samples
from lemmaformer.errors import InputError, LimitError

POINTS = [[[F(1, 2), F(1, 1000)]], [[F(-3), F(5, 4)]]]
LABELS = [[F(1, 10)], [F(2)]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


FORMS = {
    "clean": "x11,x12,y\n0.5,0.001,0.1\n-3,1.25,2\n",
    "semicolons": "x11;x12;y\n0,5;0,001;0,1\n-3;1,25;2\n",
    "semicolons and points": "x11;x12;y\n0.5;0.001;0.1\n-3;1.25;2\n",
    "tabs": "x11\tx12\ty\n0.5\t0.001\t0.1\n-3\t1.25\t2\n",
    "tabs and commas": "x11\tx12\ty\n0,5\t0,001\t0,1\n-3\t1,25\t2\n",
    "quoted commas": '"x11","x12","y"\n"0,5", "0,001","0,1"\n-3,"1,25",2\n',
    "mark and CRLF": "\ufeffx11,x12,y\r\n0.5,0.001,0.1\r\n-3,1.25,2",
    "case, spaces, order": " Y , X1_2,x11 \n0.1, 0.001 ,0.5\n2,1.25,-3\n",
    "blank rows": "\nx11,x12,y\n,,\n0.5,0.001,0.1\n\n-3,1.25,2\n , ,\n",
    "title": "Run 3, 2024, 5, y\nSource: lab;;\n\nx11,x12,y\n0.5,0.001,0.1\n-3,1.25,2\n",
    "spellings": "x11,x12,y\n1/2,1E-3,.1\n−3.,+5 / 4,2e+00\n",
    "index": ",x11,x12,y\n0,0.5,0.001,0.1\n1,-3,1.25,2\n",
    "index twice": ",Unnamed: 0,x11,x12,y\n0,a,0.5,0.001,0.1\n1,b,-3,1.25,2\n",
    "empty columns": "x11,,x12,y,\n0.5,,0.001,0.1,\n-3,,1.25,2,,\n",
    "plain CSV of Excel": "Größe € –\r\nx11;x12;y\r\n0,5;0,001;0,1\r\n-3;1,25;2".encode("cp1252"),
    "Unicode text": "x11\tx12\ty\r\n0.5\t0.001\t0.1\r\n−3\t1.25\t2\r\n".encode("utf-16"),
    "old Mac": "x11,x12,y\r0.5,0.001,0.1\r-3,1.25,2\r",
    "savetxt": "# x11,x12,y\n5.0e-01,1.0e-03,1.0e-01\n-3,1.25,2\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(saved, form):
    path = saved(FORMS[form])
    table = read_samples(path)
    assert (table.shape, table.points, table.labels) == ((1, 2), POINTS, LABELS)
    assert table.columns is None
    assert read_points(path, shape=(1, 2)).points == POINTS
    floats = read_float_samples(path)
    assert floats.points.tolist() == [[[0.5, 0.001]], [[-3, 1.25]]]
    assert floats.labels.tolist() == [[0.1], [2]]


def test_rows_keep_their_line_numbers(saved):
    assert read_samples(saved(FORMS["blank rows"])).lines == [4, 6]


def test_other_names_go_token_by_token_and_are_remembered(saved):
    table = read_samples(saved("a,b,Kind,c,y\n1,2,9,3,4\n"), shape=(2, 2), label="kind")
    assert (table.points, table.labels) == ([[[1, 3], [2, 4]]], [[9]])
    assert table.columns == ("a", "b", "c", "y")
    for text in ["note;Y;C;B;A\nhi;4;3;2;1\n", "x11,x12,x21,x22,kind\n1,3,2,4,\n"]:
        assert read_points(saved(text), shape=(2, 2), columns=table.columns).points == table.points
    with pytest.raises(InputError, match="x21 is missing: the shape 2x2"):
        read_points(saved("x11,x12\n1,2\n"), shape=(2, 2), columns=table.columns)
    with pytest.raises(InputError, match="lacks 'c'"):
        read_points(saved("a,b,e,y\n1,2,3,4\n"), shape=(2, 2), columns=table.columns)


def test_numbered_columns_are_not_variables(saved):
    header = ",".join(f"x{k}" for k in range(1, 13))
    table = read_samples(saved(f"{header},y\n{header.replace('x', '')},0\n"), shape=(6, 2))
    assert table.points == [[[k, k + 6] for k in range(1, 7)]]


def test_names_that_are_numbers(saved):
    path = saved(",0,1,y\n0,1,0,1\n1,0,1,1\n")
    table = read_samples(path, shape=(2, 1))
    assert (table.columns, table.points) == (("0", "1"), [[[1], [0]], [[0], [1]]])
    assert read_points(path, shape=(2, 1), columns=table.columns).points == table.points


def test_names_that_differ_only_in_case(saved):
    columns = read_samples(saved("T,t,y\n1,2,3\n"), shape=(1, 2)).columns
    assert read_points(saved("t,T\n2,1\n"), shape=(1, 2), columns=columns).points == [[[1, 2]]]


def test_a_label_for_each_token(saved):
    assert read_samples(saved("y12,x11,x12,y11\n4,1,2,3\n")).labels == [[3, 4]]


def test_a_shape_chooses_the_variables_among_other_columns(saved):
    assert read_samples(saved("id,x11,y\nA,1,2\n"), shape=(1, 1)).points == [[[1]]]


@pytest.mark.parametrize(
    "text", ["a,b\n0.5,2\n", "Title, 2\n\na;b\n0,5;2\n", "Title\t\t\n\ta\tb\n0\t0.5\t2\n"]
)
def test_points_with_no_expected_name_go_in_order(saved, text):
    assert read_points(saved(text), shape=(1, 2)).points == [[[F(1, 2), 2]]]


def test_one_column_with_decimal_commas(saved):
    assert read_points(saved("x11\n0,5\n"), shape=(1, 1)).points == [[[F(1, 2)]]]


def test_long_numbers_are_exact(saved):
    table = read_samples(saved(f"x11,y\n0.{'3' * 5000},1/1{'0' * 5000}\n"))
    assert table.points[0][0][0] == (1 - table.labels[0][0]) / 3


def test_three_decimals_are_decimals_with_the_usual_mark(saved):
    for text in ["x11,y\n1.234,1\n", "x11;y\n1,234;1\n", "x11;y\n1.234;0.5\n"]:
        assert read_samples(saved(text)).points == [[[F(1234, 1000)]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x11,y\n", "no rows"),
        ("1,2\n3,4\n", "no header"),
        ("1,2\nx11,y\n3,4\n", "row 1 has numbers above the header"),
        ("x11,y\n1,2\n,3\n", "row 3, column 'x11': the cell is empty"),
        ("x11,y\n1,NaN\n", "row 2, column 'y': 'NaN' is a missing value"),
        ("x11,y\n1,setosa\n", "row 2, column 'y': 'setosa' is not a number"),
        ("x11,y\n1_0,1\n", "not a number"),
        ("x11,y\ninf,1\n", "not a number"),
        ("x11,y\n1/0,1\n", "divides by zero"),
        ("x11;y\n1.234,5;1\n", "thousands separator"),
        ("x11;y\n1.234;1\n", "row 2, column 'x11': '1.234' is ambiguous"),
        ('x11,y\n"1,234",1\n', "'1,234' is ambiguous"),
        ("x11;y\n1.234;0,5\n", "with points .*'1.234'.* and with commas .*'0,5'"),
        ("x11,y\n0,5,1\n", "row 2.* 3 cells and the header has 2.*decimal commas"),
        ("x11,y\n1\n", "row 2.* 1 cell and .* column 'y'"),
        ("x11,,y\n1,2,3\n", "column 2 has a value and no name"),
        ("x11,X1_1,y\n1,2,3\n", "columns 1 and 2 are both x11"),
        ("x11,x22,y\n1,2,3\n", "x12 is missing"),
        ("x11,x12,y11\n1,2,3\n", "y12 is missing"),
        ("x11,y11,y21\n1,2,3\n", "y21 lies outside"),
        ("x11,y,y11\n1,2,3\n", "both 'y' and 'y11'"),
        ("x11,y,y\n1,2,3\n", "2 columns are named 'y'"),
        ("x11,z\n1,2\n", "no label column 'y' among 'x11', 'z'"),
        ("x11,age,y\n1,2,3\n", "whether 'age' should be an input"),
        ("y\n1\n", "no other column"),
        (b"PK\x03\x04\x14\x00\x06\x00", "workbook"),
        ("x11\ty\n1\t610\n2\t1.020\n", "row 3, column 'y': '1.020' is ambiguous"),
        ("x11;y\n1;1,020\n2;610\n", "row 2, column 'y': '1,020' is ambiguous"),
        ("x11|y\n1,020|5\n2|610\n", "row 2, column 'x11': '1,020' is ambiguous"),
        ('"Flats\nx11,y\n1,610\n', "row 1 opens a quote"),
        ('x11,y\n1,610\n2,"845', "row 3 opens a quote"),
    ],
)
@pytest.mark.parametrize("read", [read_samples, read_float_samples])
def test_faults_are_named(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_faults_of_shape_and_file(saved, tmp_path):
    with pytest.raises(InputError, match="2x2 takes 4 input columns, and there are 2: 'a', 'b'"):
        read_samples(saved("a,b,y\n1,2,3\n"), shape=(2, 2))
    with pytest.raises(InputError, match="2 columns are named 'a'"):
        read_samples(saved("a,a,y\n1,2,3\n"), shape=(1, 2))
    with pytest.raises(InputError, match="x13 lies outside the shape 1x2"):
        read_points(saved("x11,x12,x13\n1,2,3\n"), shape=(1, 2))
    with pytest.raises(InputError, match="cannot read"):
        read_samples(tmp_path / "absent.csv")


def test_limits(saved):
    with pytest.raises(LimitError, match="exponent"):
        read_samples(saved("x11,y\n1e999999999,1\n"))
    with pytest.raises(LimitError, match="too large for floating point"):
        read_float_samples(saved("x11,y\n1e400,1\n"))
    with pytest.raises(LimitError, match="row 2 has a cell past the limit"):
        read_samples(saved(f"x11,y\n1,{'1' * 200_000}\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_names_keep_their_letters(saved, encoding):
    path = saved("Größe;Preis €;y\n1;2;3\n".encode(encoding))
    assert read_samples(path, shape=(2, 1)).columns == ("Größe", "Preis €")


@pytest.mark.parametrize(
    "below",
    [
        "2,845,ok\n",
        '2,845,ok\n3,900,"small\n4,950,ok\n',
        '2,845,ok\n3,900,12"\n4,950,ok\n',
        "2,845,ok\n" * 20_000,
    ],
    ids=["never closed", "opened again", "closed by inches", "past the cell limit"],
)
def test_an_open_quote_swallows_no_row(saved, below):
    with pytest.raises(InputError, match="row 2 opens a quote"):
        read_samples(saved(f'x11,y,note\n1,610,"big\n{below}'), ignore=["note"])


def test_a_closed_quote_may_hold_line_breaks(saved):
    text = 'x11,y,"a\nnote"\n1,610,"big,\n""3"" rooms" \n2,845,12" wall\n'
    table = read_samples(saved(text), ignore=["a note"])
    assert (table.labels, table.lines) == ([[610], [845]], [4, 5])


def test_a_mark_that_some_cell_shows_to_be_decimal(saved):
    for text in ["x11;y\n0,5;610\n2;1,020\n", "x11,y\n1,610\n2,1.020\n"]:
        assert read_samples(saved(text)).labels == [[610], [F(102, 100)]]


def test_the_cell_limit_is_not_applied_to_the_line(saved):
    header = ",".join(f"x{i}_{j}" for i in range(1, 769) for j in range(1, 9))
    table = read_samples(saved(f"{header},y\n{'-1.234567890123456789e-01,' * 6144}2\n"))
    assert table.shape == (768, 8) and table.points[0][767][7] == F("-0.1234567890123456789")


@pytest.mark.parametrize("command", ["memorize", "fit"])
def test_columns_can_be_ignored(saved, cli, tmp_path, command):
    rows = "".join(f"A{k},{k},text,{2 * k}\n" for k in range(12))
    table, output = saved(f"ID,area,Note,y\n{rows}"), tmp_path / "network.json"
    for options in ([], ["--shape", "1x1"], ["--shape", "3x1"]):
        assert "--ignore" in cli(command, table, *options, "-o", output).err
    options = [command, table, "--shape", "1x1", "-o", output, "--ignore", "id", "--ignore"]
    assert "no column 'notes'" in cli(*options, "notes").err
    assert "both the label and ignored" in cli(*options, "y", "--label", "y").err
    assert cli(*options, "note").status == 0
    assert cli("eval", output, table, "--digits", 5).out.split()[-1] == "22"


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ([], 250_000),
        (["--no-positions"], 125_000),
        (["--construction", "paper"], 100_000),
    ],
)
def test_memorize_refuses_a_length_before_it_reads_on(saved, cli, tmp_path, options, most):
    table = saved("x11,x12,y\n" + "no,number,here\n" * (most + 1) + "a short row\n")
    assert "limit of 2" in cli("memorize", table, *options, "-o", tmp_path / "m.json").err


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (",x\n0,5\n1,7\n2,9\n", [5, 7, 9]),
        (",t\n0,5\n1,7\n2,9\n", [5, 7, 9]),
        (";t\n0;5,5\n1;7\n", [F(11, 2), 7]),
        ("id,x\n1,5.5\n2,7\n3,9\n", [F(11, 2), 7, 9]),
        ("t\n0,5\n1,7\n", [F(1, 2), F(17, 10)]),
        ("Weight, kg\n70,5\n80\n", [F(141, 2), 80]),
        ("sep=,\nt\n1\n", [1]),
        ("2024 data\nt\n1\n", [1]),
    ],
)
def test_a_separator_fits_the_header_and_every_row(saved, text, values):
    assert read_points(saved(text), shape=(1, 1)).points == [[[x]] for x in values]


@pytest.mark.parametrize(
    ("text", "width", "message"),
    [
        ("id,t\n1,5.5\n2,7\n3,9\n", 1, "takes 1 input column, and there are 2"),
        ("t\nn/a\n2\n3\n", 1, "row 2.* missing value"),
        ("t\n1.5kg\n2\n3\n", 1, "row 2.* not a number"),
        ("t\nabout one\n2\n", 1, "row 2.* not a number"),
        ("Time in s\n#DIV/0!\n2\n", 1, "row 2.* not a number"),
        ('t\n1\n""\n2\n', 1, "row 3.* is empty"),
        ("a,b,c\n1,NA,NA\n1,2,3\n", 3, "row 2.* missing value"),
        ("1,NA,NA\n1,2,3\n", 3, "no header"),
        ("x11;b|x11\n1;a|2\n", 1, "both semicolons and bars fit"),
    ],
)
def test_no_row_is_lost_or_guessed(saved, text, width, message):
    with pytest.raises(InputError, match=message):
        read_points(saved(text), shape=(width, 1))


def test_a_plain_table_is_one_token(saved):
    table = read_samples(saved("a,b,y\n1,2,3\n"))
    assert (table.shape, table.columns, table.points) == ((2, 1), ("a", "b"), [[[1], [2]]])


def test_a_workbook_gives_the_clean_result(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These are notes."])
    sheet = book.create_sheet()
    for row in (
        ["A title"],
        [],
        [None, "x11", "X12", "y"],
        [None, 0.5, 0.001, 0.1],
        [],
        [None, -3, "1.25", 2],
    ):
        sheet.append(row)
    book.save(path := tmp_path / "table.XLSX")
    table = read_samples(path)
    assert (table.points, table.labels, table.lines) == (POINTS, LABELS, [4, 6])
    sheet["D6"] = "=1/0"
    book.save(path)
    with pytest.raises(InputError, match="row 6"):
        read_samples(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_samples(path)
