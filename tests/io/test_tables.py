import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.io import (
    FileError,
    Table,
    files,
    load_table,
    read_table,
    write_table,
)
from botorch_galvanic.io.parsing import delimited, workbooks
from botorch_galvanic.io.parsing.workbooks import read_sheet
from botorch_galvanic.saving import replacing

CLEAN = pd.DataFrame(
    {
        "run": [1, 2, 3],
        "film (µm)": [7.5, 1250.0, 0.125],
        "T (°C)": [-1.234, 31.7, 50.0],
        "note": ["first try", "rust, heavy", "Müller"],
    }
)


def saved(tmp_path, content, name="table.csv", encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("decimal", [".", ","])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.filterwarnings("ignore:.*Left out")
def test_how_a_table_is_saved_makes_no_difference(tmp_path, encoding, separator, decimal, newline):
    header, *rows = CLEAN.to_csv(index=False, sep=separator, decimal=decimal).splitlines()
    titles = ["Results, March 2024", "", f"Operator{separator}Ana", f"Area{separator}1"]
    lines = [*titles, header, "", rows[0], separator * 3, header, *rows[1:], "", "End of report"]
    path = saved(tmp_path, newline.join(lines), encoding=encoding)
    pd.testing.assert_frame_equal(read_table(path), CLEAN)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("a,b\n1,5\n2,25\n", {"a": [1, 2], "b": [5, 25]}),
        ("E (V) I (A)\n0,5 1,5\n0,6 2,5\n", {"E (V)": [0.5, 0.6], "I (A)": [1.5, 2.5]}),
        ("0.5 1\n0.6 2\n", {"column 1": [0.5, 0.6], "column 2": [1, 2]}),
        ("a;b\n1.234,5;1,234\n−2,5;2,000\n", {"a": [1234.5, -2.5], "b": [1.234, 2.0]}),
        ('a,b\n"1,234",0.5\n"12,000",1\n', {"a": [1234, 12000], "b": [0.5, 1.0]}),
        ("a;b\n1 234,5;1D-3\n2;1e3\n", {"a": [1234.5, 2.0], "b": [0.001, 1000.0]}),
        ("E,I\nV,mA\n1,2\n3,4\n", {"E (V)": [1, 3], "I (mA)": [2, 4]}),
        ("a,b\n-,-\n1,2\n", {"a": [1], "b": [2]}),
        ("sep=;\na;b;\n1;2;\n", {"a": [1], "b": [2]}),
        ("a,b\n1,2\n# redone\n3,4\nTotal,6\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n1 V,2 A\n3,4\n5,6\n", {"a": ["1 V", 3, 5], "b": ["2 A", 4, 6]}),
        ('a,b\n1,"two\nlines"\n2,x\n', {"a": [1, 2], "b": ["two\nlines", "x"]}),
        ("a,b\n", {"a": [], "b": []}),
        ("t,10,20\n1,2,3", {"t": [1], "10": [2], "20": [3]}),
        ("# a;b\n", {"a": [], "b": []}),
        ("n,c (%)\n-,%\n1,2%", {"n": [1], "c (%)": [2]}),
        ("% Model,m\n% a,b\n1,(2)\n3,4", {"a": [1, 3], "b": ["(2)", 4]}),
        ("E (V), I\n-1.210, 3e-6\n-1.220, 4e-6", {"E (V)": [-1.21, -1.22], "I": [3e-6, 4e-6]}),
        (
            'a;b\n15.204;"dry, clean"\n9.876;1,5 h',
            {"a": [15.204, 9.876], "b": ["dry, clean", "1,5 h"]},
        ),
        ("id,wear\nA1,failed\nA2,1.2", {"id": ["A1", "A2"], "wear": ["failed", 1.2]}),
        ("a,b,c\nx,y,lost\nu,v,1", {"a": ["x", "u"], "b": ["y", "v"], "c": ["lost", 1]}),
        (
            "a,b,c\nV,failed,failed\nW,1,2",
            {"a": ["V", "W"], "b": ["failed", 1], "c": ["failed", 2]},
        ),
        ("In,,Out\na,b,c\n1,2,3", {"a": [1], "b": [2], "c": [3]}),
        ("Operator,Ana\nalloy,wear\nzinc,1", {"alloy": ["zinc"], "wear": [1]}),
        ("run load\n1 100\n2 200", {"run": [1, 2], "load": [100, 200]}),
        ("1 100\n2 200", {"column 1": [1, 2], "column 2": [100, 200]}),
        ("a,note\n1,at 25 C for 30 h", {"a": [1], "note": ["at 25 C for 30 h"]}),
        ("#,x\n1,2\n2,3", {"#": [1, 2], "x": [2, 3]}),
        ("%Cr,% Ni\n18,8", {"%Cr": [18], "% Ni": [8]}),
        (
            "x,ok,id\n1,TRUE,007\n2,FALSE,a\n3,TRUE,b",
            {"x": [1, 2, 3], "ok": ["TRUE", "FALSE", "TRUE"], "id": ["007", "a", "b"]},
        ),
        ("x,y\n1,2%\n2,5.5 %", {"x": [1, 2], "y (%)": [2, 5.5]}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Left out")
def test_layouts(tmp_path, text, expected):
    assert read_table(saved(tmp_path, text)).to_dict("list") == expected


@pytest.mark.parametrize(
    "body",
    [
        "% run                    film_thickness (m)       Total current (A/m)\n"
        "41                       2.5E-5                   -0.012345678901234567\n",
        "% run,film_thickness (m),Total current (A/m)\n41,2.5E-5,-0.012345678901234567\n",
        "% run  film_thickness (m) Total current (A/m)\n41  2.5E-5  -0.012345678901234567\n",
    ],
)
def test_comsol_exports(tmp_path, body):
    head = "% Model:   couple.mph\n% Date:  Jan 2 2024, 10:00\n% Table:  Table 1 - Integration 1\n"
    assert read_table(saved(tmp_path, head + body)).to_dict("list") == {
        "run": [41],
        "film_thickness (m)": [2.5e-5],
        "Total current (A/m)": [-0.012345678901234567],
    }


def test_a_comsol_name_that_fills_its_column(tmp_path):
    text = "% run                    a_very_long_parameter_name Total current (A/m)\n1  2  3\n"
    names = ["run", "a_very_long_parameter_name", "Total current (A/m)"]
    assert list(read_table(saved(tmp_path, text))) == names


def test_a_workbook_with_a_cover_a_title_and_numbers_as_text(tmp_path):
    rows = [["Title"], [], [None, "a", "b"], [None, 1, "2,5"], [], [None, 2, 3.5]]
    path = workbook(tmp_path, Cover=[["Made in", 2024]], Data=rows)
    table = load_table(path)
    assert table.frame.to_dict("list") == {"a": [1, 2], "b": [2.5, 3.5]}
    assert table.rows == [4, 6]


def test_two_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path, A=[["x", "y"], [1, 2], [3, 4]], B=[["x", "y"], [5, 6], [7, 8]])
    with pytest.raises(FileError, match=r"sheet=.*'A', 'B'"):
        read_table(path)
    assert read_table(path, sheet="b")["x"].tolist() == [5, 7]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a\tb\n1\t2\n1,234\t3\n", r"row 3, column 'a'.*decimal="),
        ('a,b\n1,x\n2,"\n3,"\n4,y\n', "row 3.*quotation mark"),
        ("run;film\n1;800\n2;1.250\n", "'1.250' may mark decimals or thousands.*decimal="),
        ("1,5\n2,25\n", "separate cells or mark decimals.*decimal="),
        ('a,b\n"1,234",1\n"0,5",1.5\n', "row 2, column 'a'.*decimal="),
        ("E,I\n1,5,2,5\n1,6,2,6\n", "row 2: it has 4 cells under 2 names"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3: it has 3 cells under 2 names"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n", "row 3: it has 2 cells under 3 names"),
        ('a,b\n1,"open\n2,x\n3,y\n', "row 2.*quotation mark"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(range(256)) * 3 + b"\0\0\0x", "binary"),
        (b"PK\x03\x04 cut off", "not a readable xlsx"),
        (",".join(["1"] * 1001), "limit of 1,000 columns"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, message):
    with pytest.raises(FileError, match=message):
        read_table(saved(tmp_path, content))


@pytest.mark.parametrize("gap", ["N/A", "-", "Null"])
@pytest.mark.parametrize(
    ("cell", "value"), [("0.1e-2", 0.001), ("1 250.5", 1250.5), ("1-2", "1-2"), ("1_0", "1_0")]
)
def test_a_gap_changes_no_other_cell(tmp_path, gap, cell, value):
    column = read_table(saved(tmp_path, f"a,b\n1,0.1\n2,7\n3,{gap}\n4,{cell}\n"))["b"]
    assert column.dropna().to_dict() == {0: 0.1, 1: 7, 3: value}


def test_the_mean_of_a_group_with_a_number_for_a_name_is_left_out(tmp_path):
    text = "alloy,wear\n7075,1\n7075,3\n7075 Average,2\n2024,5\n2024,6\n"
    assert load_table(saved(tmp_path, text)).notes == ["Left out as a summary: row 4."]


def test_the_decimal_option_settles_an_ambiguous_file(tmp_path):
    path = saved(tmp_path, "a\tb\n1,234\t3\n")
    assert [read_table(path, decimal=mark)["a"][0] for mark in ",."] == [1.234, 1234]
    path = saved(tmp_path, "run;film\n1;800\n2;1.250\n")
    assert [read_table(path, decimal=mark)["film"][1] for mark in ",."] == [1250, 1.25]


@pytest.mark.parametrize(("limit", "word"), [("MAX_BYTES", "MB"), ("MAX_ROWS", "rows")])
def test_size_limits(tmp_path, monkeypatch, limit, word):
    monkeypatch.setattr(files, limit, 5)
    with pytest.raises(FileError, match=f"limit of .* {word}"):
        read_table(saved(tmp_path, "a\n" + "1\n" * 1100))


def test_numbers_convert_units_and_name_the_faulty_cell(tmp_path):
    table = load_table(saved(tmp_path, "Title\nFilm Thickness [um],T\n10,1\n2 mm,warm\n"))
    film = table.require("film_thickness")
    np.testing.assert_allclose(table.numbers(film, "m"), [1e-5, 2e-3])
    with pytest.raises(FileError, match="row 4, column 'T': 'warm' is not a number"):
        table.numbers("T")
    with pytest.raises(FileError, match="'um' cannot be converted to V"):
        table.numbers(film, "V")


def test_a_repeated_name_is_not_resolved_in_silence(tmp_path):
    with pytest.raises(FileError, match="Keep one"):
        load_table(saved(tmp_path, "a,a\n1,2\n")).find("a")
    assert Table.from_frame(pd.DataFrame({"k": [1], "K": [2]})).find("K") == "K"


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8),
    st.sampled_from(["=1+1", "@SUM(A1)", "-x", "+cmd|' /C calc'!A0", 'a;b,"c"', "µ 👍 Несе"]),
)
def test_csv_keeps_every_digit_and_every_text(tmp_path_factory, values, text):
    frame = pd.DataFrame({"x": values, "y": 1.5, "note": text})
    path = write_table(frame, tmp_path_factory.mktemp("csv") / "out.csv")
    pd.testing.assert_frame_equal(read_table(path), frame)
    assert not pd.read_csv(path)["note"][0].startswith(tuple("=+-@"))


def test_a_workbook_holds_no_formula(tmp_path):
    frame = pd.DataFrame({"=x": [-1.5, np.nan], "n": [1, 2], "note": ["=1+1", "#N/A"]})
    sheet = openpyxl.load_workbook(write_table(frame, tmp_path / "out.xlsx")).active
    assert [(cell.value, cell.data_type) for cell in sheet["C"][1:]] == [
        ("=1+1", "s"),
        ("#N/A", "s"),
    ]
    assert (sheet["A1"].data_type, sheet["A2"].value, sheet["A3"].value) == ("s", -1.5, None)


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = saved(tmp_path, "old")
    with pytest.raises(OSError, match="full"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("", None),
        ("# a remark of more words than cells, a, b, c; d; e; f", None),
        ("n~x~note", None),
        ("Mean~1~x", None),
        ("7~n/a~ok", [7, np.nan, "ok"]),
        ("7~oops~ok", [7, "oops", "ok"]),
        ('7~1~"a\nb"', [7, 1, "a\nb"]),
    ],
)
@pytest.mark.parametrize(
    ("separator", "decimal"), [(",", "."), (";", ","), (" ", "."), ("\t", ",")]
)
@pytest.mark.parametrize("piece", [delimited._PIECE, 9_000])
def test_an_odd_row_far_down_a_long_file(
    tmp_path, monkeypatch, piece, separator, decimal, line, row
):
    monkeypatch.setattr(delimited, "_PIECE", piece)
    values = np.random.default_rng(0).normal(size=1200).tolist()
    rows = [f"{n}~{x}~ok".replace(".", decimal) for n, x in enumerate(values)]
    rows.insert(1100, line)
    text = "\n".join(["Title", "n~x~note", *rows, "End of report"]).replace("~", separator)
    table = load_table(saved(tmp_path, text))
    expected = [[n, x, "ok"] for n, x in enumerate(values)]
    expected[1100:1100] = [row] if row else []
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected, columns=["n", "x", "note"]))
    assert table.rows[-1] == text.count("\n")


@pytest.mark.parametrize("unit", [None, "%"])
@pytest.mark.parametrize("cell", ["0.48-", "0.48 -", "0.48 1"])
def test_a_trailing_sign_or_digit_is_no_unit(cell, unit):
    with pytest.raises(FileError, match="is not a number"):
        Table.from_frame(pd.DataFrame({"Kw": [cell]})).numbers("Kw", unit)


def test_one_row_under_a_title_that_has_a_number(tmp_path):
    frame = read_table(saved(tmp_path, "March, batch 3, 25\n\na,b,c,d\n1,2,3,4\n"))
    assert frame.to_dict("records") == [{"a": 1, "b": 2, "c": 3, "d": 4}]


def test_a_table_of_sentences_with_numbers_in_them(tmp_path):
    claims = pd.DataFrame(
        {"claim": ["over 36, or 24 runs", "under 10 runs"], "held": ["no", "yes"]}
    )
    assert (
        read_table(write_table(claims, tmp_path / "a.csv")).values.tolist()
        == claims.values.tolist()
    )
    assert read_table(saved(tmp_path, "a b\t\n1 2\t\n3 4\t\n")).values.tolist() == [[1, 2], [3, 4]]


def test_prose_is_refused_rather_than_read_as_nothing(tmp_path):
    with pytest.raises(FileError, match=r"no table|cells under"):
        read_table(saved(tmp_path, "We did 3 runs and 4\nthen 5 or 6\nSo\nThe end\n"))


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        (["A", "B", "Average", "SD"], "AB"),
        (["A", "B", "Median:"], "AB"),
        (["A", "B", "SD"], "AB"),
        (["A", "Mean (n=1)", "Std. dev.", "n", "B", "TOTAL"], "AB"),
        (["SD", "SE", "A"], ["SD", "SE", "A"]),
        (["min", "max", "min", "max"], ["min", "max", "min", "max"]),
        (["Y", "Y", "N"], "YYN"),
    ],
)
def test_summary_rows_are_named_and_labels_are_not_taken_for_them(tmp_path, labels, kept):
    rows = [["sample", "x", "y"], *([label, 1.5, 2] for label in labels)]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    for path in (saved(tmp_path, text), workbook(tmp_path, Data=rows)):
        table = load_table(path)
        assert table.frame["sample"].tolist() == list(kept)
        assert sorted([*table.rows, *table.left_out]) == list(range(2, len(rows) + 1))


def test_read_table_warns_of_summary_rows(tmp_path):
    with pytest.warns(UserWarning, match="summary: rows 4, 5"):
        frame = read_table(saved(tmp_path, "x,y\n1,2\n3,4\nMean,3\nSD,1.4"))
    assert frame.to_dict("list") == {"x": [1, 3], "y": [2, 4]}


@pytest.mark.parametrize(
    ("header", "form", "per_cent"),
    [("c (%)", "0.0%", 7), ("c", "0%", 7), ("c (fraction)", "0%", 7), ("c (%)", '0.00"%"', 0.07)],
)
def test_a_per_cent_format_is_a_unit(tmp_path, header, form, per_cent):
    book = openpyxl.load_workbook(path := workbook(tmp_path, Data=[["n", header], [1, 0.07]]))
    book.active["B2"].number_format = form
    book.save(path)
    table = load_table(path)
    assert table.numbers(table.require("c"), "%") == pytest.approx([per_cent])


@pytest.mark.parametrize("header", ["NaCl %", "NaCl%", "% NaCl", "NaCl (%)", "NaCl wt%", "NaCl, %"])
def test_a_per_cent_in_a_header_is_a_unit(tmp_path, header):
    table = load_table(saved(tmp_path, f"{header};T\n3.5;25"))
    with pytest.raises(FileError, match="%' cannot be converted to mol/L"):
        table.numbers(table.require("NaCl"), "mol/L", bare=True)


def test_a_formula_without_a_saved_value_is_named(tmp_path):
    rows = [["x", "y"], [1, 2], [2, 4], ["Total", "=SUM(B2:B3)"]]
    assert load_table(workbook(tmp_path, Data=rows)).left_out == {4: "a summary"}
    with pytest.raises(FileError, match="row 3, column 'y': the formula has no saved value"):
        read_table(workbook(tmp_path, Data=[*rows[:2], [2, "=A3*2"]]))


def test_units_in_cells(tmp_path):
    text = "alloy;load (N);wear\n316L;0,5;0,125 mg\n304L;20;1.250 µg\n316L;30;failed"
    table = load_table(saved(tmp_path, text))
    assert list(map(table.unit, table.frame)) == [None, "N", "mg"]
    table = load_table(saved(tmp_path, text.replace("failed", "")))
    np.testing.assert_allclose(table.numbers("wear", blanks=True), [0.125, 1.25, np.nan])


@given(
    st.lists(st.sampled_from(["µm", "°C", "cm²", "Müller", "±", "–", "é", "T"]), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
)
def test_short_texts_are_decoded_as_written(words, encoding):
    text = ",".join(words) + ("" if encoding == "cp1252" else ",✅ Воно") + "\n1,2"
    assert files.Source("table", text.encode(encoding)).text == text


@pytest.mark.parametrize(
    "summary", ["zinc,mean,3", "zinc Total,,6", "Average zinc,,3", "STDEV.S,,1.4"]
)
def test_a_groups_summary_is_no_run(tmp_path, summary):
    text = f"alloy,repeat,y\nzinc,1,2\nzinc,2,4\n{summary}\nabove average,1,5\n"
    assert load_table(saved(tmp_path, text)).left_out == {4: "a summary"}


def test_read_table_warns_of_any_row_that_it_leaves_out(tmp_path):
    with pytest.warns(UserWarning, match="closing remark: row 4"):
        read_table(saved(tmp_path, "id,y\nA,1\nB,2\nC,\n"))


def test_a_long_sheet_that_is_not_asked_for_does_not_count_against_the_limit(tmp_path):
    path = workbook(tmp_path, Raw=[[row, 2] for row in range(200)], Tests=[["a", "b"], [1, 2]])
    assert len(load_table(files.Source.read(path, max_rows=10), sheet="tests").frame) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("note,x\n,1\nmean of 3,2\naverage of two runs,3\n", {"x": [1, 2, 3]}),
        ("T,film\n\n°C,µm\n25,10\n30,20\n", {"T (°C)": [25, 30], "film (µm)": [10, 20]}),
        ("E(V)\t\tI(A)\t\tT(s)\n1\t2\t3\n4\t5\t6\n", {"E(V)": [1, 4], "I(A)": [2, 5]}),
        ("place,height,zone\nPier,38,GMT\n\nx,y,z\n1,2,3\n4,5,6\n", {"x": [1, 4], "z": [3, 6]}),
        ("x,y,z\n1,2,3\n4,5,6\n\nx: first\ny: second, in m\n", {"x": [1, 4], "y": [2, 5]}),
        ("x,y,z\n1,2,3\n4,5,6\n7,8,9\n\nday,rain\n1,2\n", {"x": [1, 4, 7], "z": [3, 6, 9]}),
        ("id,y\nA,1\nB,2\n\nC,failed\n", {"id": ["A", "B", "C"]}),
    ],
)
def test_the_table_is_found_between_a_preamble_and_a_footer(tmp_path, text, expected):
    assert load_table(saved(tmp_path, text)).frame[list(expected)].to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1," * 100_000, "a line is longer than the limit"),
        (b"1 " * 2_000, "limit of 1,000 columns"),
        (b"a,b\n" + b"1,2\n" * 60_000 + b"1," * 900 + b"1\n", "limit of 50,000,000 cells"),
    ],
    ids=["line", "columns", "cells"],
)
def test_limits_are_checked_before_the_table_is_built(tmp_path, content, message):
    with pytest.raises(FileError, match=message):
        read_table(saved(tmp_path, content))


def test_cells_that_were_only_formatted_are_not_parsed(tmp_path, monkeypatch):
    book, parsed = openpyxl.Workbook(), []
    for row in (["a", "b"], [1, 2], [3, 4]):
        book.active.append(row)
    for row in range(4, 500):
        book.active.cell(row, 1).fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(tmp_path / "filled.xlsx")
    monkeypatch.setattr(workbooks, "_shown", lambda cell: parsed.append(cell) or cell.value)
    assert read_table(tmp_path / "filled.xlsx").to_numpy().tolist() == [[1, 2], [3, 4]]
    assert len(parsed) == 6


def test_a_fill_colour_at_the_sheets_edge_makes_no_cells(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, Data=[["a", "b"], [1, 2], [3, 4]]))
    for row in range(1, 300):
        book.active.cell(row, 16_384).fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(path)
    assert read_sheet(files.Source.read(path), None) == {1: ["a", "b"], 2: [1, 2], 3: [3, 4]}
