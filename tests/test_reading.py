"""Files as people save them give the table that a clean one gives."""

import csv
import gzip
import io
import zipfile
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlwt
from conftest import EXAMPLE
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.io import savemat

from netwright import InputError, NetwrightWarning, read_table
from netwright.files import limits

CLEAN = "batch,temp,load\nA,20.5,1200\nB,-3.25,950\nA,,18000\nC,7,12\n"
ROWS = [("A", 20.5, 1200), ("B", -3.25, 950), ("A", None, 18000), ("C", 7, 12)]
NAMES = ["batch", "temp", "load"]


@pytest.fixture
def read(tmp_path):
    def run(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return run


def column(read, *cells, **options):
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([("x", "n"), *((cell, 1) for cell in cells)])
    return read(text.getvalue(), **options)["x"].to_list()


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets:
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": "# batch  temp load \n A\t20.5 1200\nB -3.25   950\nA ? 18000 \nC 7 12\n",
    "padding": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quotes after spaces": '"batch", "temp", "load"\n"A", "20.5", "1200"\n"B" , -3.25, 950\nA,"",18000\nC,7,12\n',
    "german": "batch;temp;load\nA;20,5;1.200\nB;-3,25;950\nA;;18.000\nC;7;12\n",
    "french": "batch;temp;load\nA;20,5;1\u202f200\nB;−3,25;950\nA;n/a;18 000\nC;7;12\n",
    "thousands": 'batch,temp,load\nA,20.5,"1,200"\nB,(3.25),950\nA,***,"18,000"\nC,7,$12\n',
    "title": "Trials of March, by oven\n\n" + CLEAN,
    "padded title": "Trials,,\nOperator:,Kim,\n,,\n" + CLEAN,
    "groups above names": "Details,Values,\n" + CLEAN,
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": CLEAN.replace("load\n", "load\n,°C,[kN]\n"),
    "no units": CLEAN.replace("load\n", "load\n,-,-\n"),
    "header again": CLEAN.replace("A,,", "\nSecond oven\nbatch, temp,load\nA,,"),
    "empty rows": CLEAN.replace("B,", ",,\n  \n\nB,") + ",,\n,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator ends each row": CLEAN.replace("\n", ",\n").replace("load,", "load"),
    "separator ends the header": CLEAN.replace("load", "load,"),
    "saved twice": CLEAN.replace(",", ";").replace("\n", ";;,,\n") + ";;;;,,\n",
    "footnote": CLEAN + "\nSource: the lab book\n",
    "totals": CLEAN + "Total,24.25,20162\n",
    "statistics": CLEAN + "Mean,8.08,5040.5\nSD,11.91,8654.8\nMax,20.5,18000\n",
    "subtotals": CLEAN.replace("A,,", "B Total,17.25,2150\nA,,") + "Grand Total,24.25,20162\n",
    "long preamble": "# logger 7\n" * 250 + CLEAN,
    "details above": "Instrument,XR200,v2\nOperator,Kim,day\n\n" + CLEAN,
    "numpy's header": "# " + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook(("data", [NAMES, *ROWS])),
    "xlsx, set out": workbook(
        ("notes", [["See the next sheet."]]),
        ("data", [["Trials"], [], *([None, *row] for row in (NAMES, *ROWS)), [], [None, "Checked in May"]]),
    ),
    "xlsx, some typed": workbook(("data", [NAMES, ("A ", "20,5", "1200"), *ROWS[1:]])),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(way, read):
    table = read(SAVED[way])
    assert (table.columns, table.rows()) == (NAMES, ROWS)


def test_the_other_formats(read, tmp_path):
    frame, book = pd.DataFrame(ROWS, columns=NAMES), xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, place), cell in np.ndenumerate(np.array([NAMES, *ROWS], object)):
        sheet.write(row, place, cell)
    book.save(tmp_path / "t.xls")
    frame.to_excel(tmp_path / "t.ods", index=False)
    read(CLEAN).write_parquet(tmp_path / "t.parquet")
    savemat(tmp_path / "t.mat", {name: frame[name].to_numpy() for name in NAMES} | {"version": 3})
    for suffix in ("xls", "ods", "parquet", "mat"):
        assert_frame_equal(read_table(tmp_path / f"t.{suffix}"), read(CLEAN))


def test_matlab_cases_may_be_columns(tmp_path, rng):
    x, t = rng.normal(size=(3, 20)), rng.normal(size=(1, 20))
    savemat(tmp_path / "t.mat", {"x": x, "t": t, "other": np.eye(2)})
    table = read_table(tmp_path / "t.mat")
    assert table.columns == ["x1", "x2", "x3", "t"]
    np.testing.assert_array_equal(table, np.vstack([x, t]).T)
    assert read_table(tmp_path / "t.mat", sheet="other").shape == (2, 2)


def test_no_matlab_variable_is_lost_in_silence(tmp_path, capsys):
    part = {"X": np.ones((60, 200)), "y": np.ones((60, 1)), "wavelengths": np.ones((1, 200)), "z": np.ones(60) * 1j}
    savemat(tmp_path / "t.mat", {"train": part, "test": part})
    with pytest.raises(InputError, match="--sheet"):
        read_table(tmp_path / "t.mat")
    assert read_table(tmp_path / "t.mat", sheet="train").shape == (60, 201)
    assert capsys.readouterr().err.count("Skipped the variable") == 2


def test_a_merged_cell_fills_its_rows(read):
    book, content = openpyxl.load_workbook(io.BytesIO(SAVED["xlsx"])), io.BytesIO()
    book.active.merge_cells("A3:A5")
    book.save(content)
    assert read(content.getvalue())["batch"].to_list() == ["A", "B", "B", "B"]


def test_a_workbooks_sheets_dates_and_errors(read):
    first = [["day", "at", "x"], [date(2024, 1, 2), time(6), 1.5], [datetime(2024, 3, 4, 12), time(18), "#DIV/0!"]]
    content = workbook(("one", first), ("Two", [["y"], [1], [2]]))
    with pytest.warns(NetwrightWarning, match="'#DIV/0!' in row 3"):
        table = read(content)
    assert table["day", "at"].rows() == [(datetime(2024, 1, 2), time(6)), (datetime(2024, 3, 4, 12), time(18))]
    assert read(content, sheet="two").columns == read(content, sheet=2).columns == ["y"]
    with pytest.raises(InputError, match=r"no sheet 'three'.*'one', 'Two'"):
        read(content, sheet="three")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Temp (°C),Größe,µm"),
        ("cp1252", "Temp °C,Dicke µm,y"),
        ("cp1251", "Температура,Давление,Выход"),
        ("gbk", "温度,压力,产量"),
        ("cp932", "温度,圧力,ひずみ"),
    ],
)
def test_legacy_encodings_are_guessed_aloud(encoding, names, read, capsys):
    content = (names + "\n" + "1,2.5,3\n" * 300).encode(encoding)
    assert read(content).columns == names.split(",")
    assert "--encoding" in capsys.readouterr().err
    assert read(content, encoding=encoding).columns == names.split(",")
    with pytest.raises(InputError, match=r"Line 1 .* not utf-8"):
        read(content, encoding="utf-8")


def test_a_repeated_word_does_not_decide_the_encoding(read):
    text = "Nr;Temperatur (°C);Öl;Härte\n" + "".join(f"P-{n};55,8;Süß;39,{n}\n" for n in range(100))
    assert read(text.encode("cp1252")).equals(read(text.encode()))


def test_a_clean_file_needs_no_guess(capsys):
    read_table(EXAMPLE)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2.5,a\n2,3.5,b\n", ["column 1", "column 2", "column 3"], 2),
        ("low,big\nhigh,big\nlow,small\n", ["column 1", "column 2"], 3),
        ("price,size\nhigh,big\nlow,small\n", ["price", "size"], 2),
        ("900,902,904,906\n0.5,0.7,0.2,0.1\n0.4,0.9,0.1,0.3\n", ["900", "902", "904", "906"], 2),
        ("900,905,octane\n0.5,0.7,88\n0.4,0.9,87\n", ["900", "905", "octane"], 2),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', ["row", "a", "b"], 2),
        (",x,x,x_2\n0,1,2,3\n", ["column 1", "x", "x_3", "x_2"], 1),
        ('"Load\n(kN)",note\n1,"a, b\nc"\n2,5" pipe\n', ["Load\n(kN)", "note"], 2),
        ("grade,x\nGood,1\nPoor,2\nGood,7\nAverage,9\n", ["grade", "x"], 4),
        ("1,2,3,4\n2,2,3,3\n", [f"column {place}" for place in (1, 2, 3, 4)], 2),
        ("land,2019,2020,2021\nA,5000,7000,90\nB,1,2,3\n", ["land", "2019", "2020", "2021"], 2),
        ("t,t,flow\ndegC,K,l/min\n1,2,3\n", ["t", "t_2", "flow"], 1),
        ("Time (s)   Load (N)\n0.0        1.5\n0.1        1.7\n", ["Time (s)", "Load (N)"], 2),
        ('"a"\t"b"\n"x"\t5\t6\n"y"\t7\t8\n', ["row", "a", "b"], 2),
        ("a,y,remark\n1,2\n3,4,odd\n5,6\n", ["a", "y", "remark"], 3),
        ("a,b,g\n-,-,steel\nBDL,BDL,tin\n1,2,tin\n3,4,tin\n\n,,brass\n", ["a", "b", "g"], 5),
        ("a,b\n<LOD,<LOD\n1,2\n3,4\n", ["a", "b"], 3),
        ("id,a,b\ngood,1,5\npoor,3,9\ngood,5,2\naverage,3,1\n", ["id", "a", "b"], 4),
        ("id,a,b\n" + "x,1,2\n" * 7 + ",7,14\n", ["id", "a", "b"], 7),
        ("x,y\n1,2\n,3\nNA,NA\n", ["x", "y"], 3),
    ],
)
def test_headers_and_rows_are_told_apart(content, names, rows, read):
    table = read(content)
    assert (table.columns, len(table)) == (names, rows)


def test_the_user_overrides_the_layout(read):
    assert read("1,2\n3,4\n", header=1).columns == ["1", "2"]
    assert read("a,b\n3,4\n", header=0).shape == (2, 2)
    assert read("a:b\n3:4\n", separator=":").rows() == [(3, 4)]
    with pytest.raises(InputError, match=r"--sheet .* has no effect"):
        read(CLEAN, sheet="data")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "5,678.5"], [1234, 5678.5]),
        (["1,234", "0,567"], [1.234, 0.567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "567"], [1.234, 567]),
        (["12,34,567.5", "1'234"], [1234567.5, 1234]),
        (["12.3%", "0", "-5 %"], [0.123, 0, -0.05]),
        (["-.18", "5.", "+3", "1.5D+03", "７", "2.5-"], [-0.18, 5, 3, 1500, 7, -2.5]),
        (["1", "NA", "-", "null", "#N/A", " "], [1, None, None, None, None, None]),
        (["None", "NA", " None ", "?"], ["None", "NA", "None", None]),
        (["00120", "98101"], ["00120", "98101"]),
        (["12345678901234567891", "12345678901234567892"], ["12345678901234567891", "12345678901234567892"]),
        (["1,,234", "10²"], ["1,,234", "10²"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["1:10", "1:20"], ["1:10", "1:20"]),
        (["18.00.00", "6:30 pm", "12:15 AM"], [time(18), time(18, 30), time(0, 15)]),
        (["2024-03-31T14:05:00+02:00", "2024-03-31 14:05"], [datetime(2024, 3, 31, hour, 5) for hour in (12, 14)]),
        (["2024-03", "Apr 2024"], [date(2024, 3, 1), date(2024, 4, 1)]),
        (["03.04.2024"], [date(2024, 4, 3)]),
    ],
)
def test_a_column_settles_its_own_spelling(cells, values, read):
    assert column(read, *cells) == values


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%y/%m/%d", "%d.%m.%y"),
        *("%y.%m.%d", "%d%b%Y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y年%m月%d日", "%m/%d/%Y 12:00:00 AM"),
    ],
)
def test_dates_in_their_usual_spellings(form, read):
    days = [date(2023, 12, 31), date(2024, 1, 2), date(2024, 2, 29), date(2024, 7, 4), date(2024, 11, 13)]
    assert column(read, *(day.strftime(form) for day in days), "") == [*days, None]


@pytest.mark.parametrize(
    ("content", "message", "option", "value"),
    [
        ('x,y\n"1,234",1\n', "'1,234' in line 2.*--decimal", {"decimal": "."}, 1234),
        ("x;y\n1,234;1\n", "'1,234' in line 2.*--decimal", {"decimal": ","}, 1.234),
        ("x;y\n1.234;1\n12;2\n", "'1.234' in line 2.*--decimal", {"decimal": ","}, 1234),
        ("x,y\n03/04/05,1\n", "'03/04/05' in line 2.*--date-order", {"date_order": "mdy"}, date(2005, 3, 4)),
        ("x,y\n03/04/05,1\n", "--date-order", {"date_order": "ymd"}, date(2003, 4, 5)),
        ("x,y\n03/04/2005,1\n", "--date-order", {"date_order": "dmy"}, date(2005, 4, 3)),
    ],
)
def test_what_is_ambiguous_is_asked(content, message, option, value, read):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **option)["x"][0] == value


def test_the_users_own_codes_for_a_gap(read):
    content = "a;b;c\n-200,0;0;unset\n1,5;-200;x\n"
    assert read(content, missing=[-200, "unset"]).rows() == [(None, 0, None), (1.5, None, "x")]
    assert read(content, missing={"B": 0}).rows() == [(-200, None, "unset"), (1.5, -200, "x")]


@pytest.mark.parametrize("bad", ["14.6 9,3", "1,2,3,4", "5"])
def test_a_bad_row_is_named_and_never_shifted(bad, read):
    with pytest.warns(NetwrightWarning, match="line 13 has"):
        assert read("a,b,c\n" + "1,2,3\n" * 11 + bad + "\n4,5,6\n").rows() == [(1, 2, 3)] * 11 + [(4, 5, 6)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,b\n1,2\n3,"four\n5,6\n', "Line 3 .* quotation marks"),
        ("a,b\n1,5,2\n3,5,4\n", "Line 2 .* 3 cells, but the header has 2"),
        ('a,b\nbig,1\n",2\n",3\n', "Line 3 .* ditto"),
        (" \n,,\n", "is empty"),
        (bytes(range(256)) * 4, "not a table|--encoding"),
        ("<!DOCTYPE html><table></table>", "not a table"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot be unpacked"),
        (SAVED["xlsx"][:-200], "cannot be read as a workbook"),
        (b"PAR1\0\0\0\0", "cannot be read as Parquet"),
        (b"MATLAB 5.0".ljust(124) + b"\0\x01IM\x0e\0\0\0\xff", "cannot be read as a MATLAB file"),
        (b"MATLAB 7.3".ljust(124) + b"\0\x02IM" + bytes(400), "-v7"),
    ],
    ids=range(11),
)
def test_a_broken_file_gets_a_clear_error(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_line_break_in_every_row_does_not_hide_the_separator(read):
    assert read("a,b,t\n" + "".join(f'{n},2,"first {n}\nsecond {n}"\n' for n in range(20))).shape == (20, 3)


def test_a_table_past_a_limit_is_refused(read, tmp_path, monkeypatch):
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="more than 2 GB"):
        read_table(tmp_path / "sparse.csv")
    (tmp_path / "sparse.csv").unlink()
    with pytest.raises(InputError, match="50,001 columns"):
        read("1," * limits.MAX_COLUMNS + "1\n")
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 60_000)
    for content in (gzip.compress(b"1,2\n" * 20_000), packed.getvalue()):
        with pytest.raises(InputError, match="unpacks to more than"):
            read(content)
    read(CLEAN).write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    for content in (CLEAN, (tmp_path / "t.parquet").read_bytes(), SAVED["xlsx"]):
        with pytest.raises(InputError, match="rows, and the limit is 3"):
            read(content)


@pytest.mark.parametrize(("separator", "last"), [(",", "1.5"), (",", "NA"), (";", "1,5"), (";", "1.234")])
def test_a_long_file_reads_as_a_short_one(separator, last, read, rng):
    frame = pl.DataFrame({"a": rng.normal(size=60_000).round(2), "zip": "01234", "b": rng.choice(["x", "y"], 60_000)})
    text = frame.write_csv(separator=separator, decimal_comma=separator == ";") + separator.join([last, "12345", "x"])
    value = {"1.5": 1.5, "NA": None, "1,5": 1.5, "1.234": 1234}[last]
    assert read(text).rows() == [*frame.rows(), (value, "12345", "x")]


def test_a_title_is_no_header_when_the_second_column_is_mostly_empty(read):
    assert read("Results\na,b\n0.25,0.25\n0.00,\n1.00,\n").columns == ["a", "b"]


WORDS = st.text("abcxyzéß中 ,;\"'|\n=", min_size=1, max_size=6).map(lambda text: f"w{text}w")
COLUMNS = {
    "number": st.floats(-1e7, 1e7).map(lambda x: round(x, 2) + 0.0),
    "word": WORDS,
    "date": st.dates(date(1990, 1, 1), date(2040, 1, 1)),
}


@st.composite
def tables(draw):
    """The first row settles the decimal mark and the order of a date, as some row of a real table does."""
    kinds = ["number", *draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4))]
    names = draw(st.lists(WORDS, min_size=len(kinds), max_size=len(kinds), unique=True))
    rows = st.tuples(COLUMNS["number"], *(st.none() | COLUMNS[kind] for kind in kinds[1:]))
    first = tuple({"number": 0.25, "word": "first", "date": date(2001, 12, 25)}[kind] for kind in kinds)
    return names, [first, *draw(st.lists(rows, min_size=2, max_size=12))]


@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    marks=st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0")]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    gap=st.sampled_from(["", "?", "#N/A"]),
    title=st.sampled_from([[], [["Results"]], [["Results of May"], []]]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    packed=st.booleans(),
)
def test_random_tables_in_random_dialects_read_back(
    tmp_path_factory, table, separator, end, quoting, marks, dates, gap, title, encoding, packed
):
    def spelled(cell):
        if isinstance(cell, float):
            return f"{cell:,.2f}".translate({ord("."): marks[0], ord(","): marks[1]})
        return cell.strftime(dates) if isinstance(cell, date) else gap if cell is None else cell

    (names, rows), text = table, io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([*title, names, *([spelled(cell) for cell in row] for row in rows)])
    content = text.getvalue().replace("\n", end).encode(encoding)
    path = tmp_path_factory.getbasetemp() / "random.txt"
    path.write_bytes(gzip.compress(content) if packed else content)
    found = read_table(path, verbose=False)
    assert (found.columns, found.rows()) == (names, rows)
