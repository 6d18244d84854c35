import gzip
import io
import json
import os
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from setrules.base.errors import InputError
from setrules.user_files import sizes
from setrules.user_files.posteriors import read_posteriors
from setrules.user_files.reader import read_user_table

ROWS = "0.75,0.25,owl\n0.4,0.6,cat\n"
PLAIN = "owl,cat,label\n" + ROWS
CELLS = [["owl", "cat", "label"], [0.75, 0.25, "owl"], [0.4, 0.6, "cat"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


FRAME = pd.DataFrame(CELLS[1:], columns=CELLS[0])
PARQUET = FRAME.to_parquet()
JSON_LINES = FRAME.to_json(orient="records", lines=True)
XLSX = saved(workbook(data=CELLS))

SAME = {
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "doubled line ends": PLAIN.replace("\n", "\r\r\n"),
    "no last line end": PLAIN.strip(),
    "DOS end of file": PLAIN + "\x1a",
    "pipes": PLAIN.replace(",", "|"),
    "sep line": "sep=:\n" + PLAIN.replace(",", ":"),
    "spaces": PLAIN.replace(",", " , "),
    "spaces before quotes": 'owl, "a, b", cat, label\n0.75, "c, d", 0.25, owl\n.4, "", .6, "cat"',
    "line of spaces": PLAIN.replace("owl\n", "owl\n  \n"),
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators below the header": "owl,cat,label\n" + ROWS.replace("\n", ",\n"),
    "one trailing separator": PLAIN.replace("owl\n", "owl,,\n"),
    "table away from the corner": ",,,\n" + "".join("," + line for line in PLAIN.splitlines(True)),
    "export details": "Model,forest\nDate,2024-05-01\n\n" + PLAIN,
    "comments": "# run 3, fold 2\n" + PLAIN + "# done\n",
    "long preamble": "# setting\n" * 150 + PLAIN,
    "three unnamed columns": ",,,owl,cat,label\n0,a,b,0.75,0.25,owl\n1,a,c,0.4,0.6,cat\n",
    "commas in title and cells": "A, B\n\nowl;cat;label;x,y\n0.75;0.25;owl;1,x\n0.4;0.6;cat;2,x\n",
    "group names": "probability,,truth\n" + PLAIN,
    "code fence": f"```csv\n{PLAIN}```\n",
    "numpy header": "# " + PLAIN,
    "R row names": '"owl","cat","label"\n"1",0.75,0.25,"owl"\n"2",0.4,0.6,"cat"\n',
    "two files joined": "owl,cat,label\n0.75,0.25,owl\nowl,cat,label\n0.4,0.6,cat\n",
    "cell of two lines": 'owl,cat,label,"a\nb"\n0.75,0.25,owl,"c,\nd"\n0.4,0.6,cat,5" wide\n',
    "quoted decimal commas": 'owl,cat,label\n"0,75","0,25",owl\n"0,4","0,6",cat\n',
    "UTF-16 with no mark": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16-le"),
    "a header that starts as a bitmap does": "BMI,owl,cat,label\n21,0.75,0.25,owl\n30,.4,.6,cat\n",
    "space after a quote": PLAIN.replace(",owl", ',"owl" '),
    "header of two lines": '"a\nb",owl,cat,label\nx,0.75,0.25,owl\ny,0.4,0.6,cat\n',
    "long cell": f"owl,cat,label,text\n0.75,0.25,owl,{'x' * 200_000}\n0.4,0.6,cat,y\n",
    "a word where tar has its mark": "x" * 255 + " mustard\n\n" + PLAIN,
    "UTF-32": PLAIN.encode("utf-32"),
    "gzip": gzip.compress(PLAIN.encode()),
    "xlsx": XLSX,
    "xlsx with a cover and a title": saved(workbook(cover=[["Hello"]], data=[["Run"], [], *CELLS])),
    "gzipped xlsx": gzip.compress(XLSX),
    "JSON": FRAME.to_json(orient="records", indent=2),
    "JSON of columns": json.dumps(FRAME.to_dict("list")),
    "JSON split by pandas": FRAME.to_json(orient="split"),
    "JSON under a key": json.dumps({"model": "forest", "rows": FRAME.to_dict("records")}),
    "JSON lines": JSON_LINES,
    "JSON lines with half an emoji": JSON_LINES.replace("{", r'{"\ud83d": "cut \ud83d", '),
    "JSON lines with gaps, in UTF-16": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "JSON lines with old Mac line ends": JSON_LINES.replace("\n", "\r"),
    "gzipped JSON lines with a mark": gzip.compress(JSON_LINES.encode("utf-8-sig")),
    "a header that starts as JSON does": "[1],owl,cat,label\nx,0.75,0.25,owl\ny,0.4,0.6,cat\n",
    "an embedding": 'owl,cat,label,probe\n0.75,0.25,owl,"[1, 0]"\n0.4,0.6,cat,"[0, 1]"\n',
    "Parquet": PARQUET,
    "gzipped Parquet": gzip.compress(PARQUET),
}


@pytest.mark.parametrize("form", SAME)
def test_the_form_of_a_file_does_not_change_what_it_holds(write, form):
    read = read_posteriors(write(SAME[form]))
    assert read.classes == ("owl", "cat")
    assert read.probabilities.tolist() == [[0.75, 0.25], [0.4, 0.6]]
    assert read.labels.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8-sig", ["猫", "é"]),
        ("utf-16", ["猫", "é"]),
        ("cp1252", ["Möwe", "été"]),
        ("cp1252", ["größe", "ação"]),
        ("mac_roman", ["Möwe", "Bär"]),
        ("cp1251", ["кошка", "собака"]),
        ("cp1250", ["żółw", "łoś"]),
        ("gbk", ["猫头鹰", "蚂蚁"]),
        ("cp949", ["고양이", "올빼미"]),
    ],
)
def test_encodings_that_spreadsheets_save(write, encoding, names):
    text = PLAIN.replace("owl", names[0]).replace("cat", names[1])
    read = read_posteriors(write(text.encode(encoding)))
    assert list(read.classes) == names
    shown = any(f"{names[0]!r} looks wrong" in note for note in read.notes)
    assert shown == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("mac_roman", ["café", "thé"]),
        ("cp1252", ["crème", "pâté"]),
        ("cp950", ["貓頭鷹", "螞蟻"]),
        ("cp932", ["ねこ", "フクロウ"]),
        ("utf-16-le", ["owl", "cat"]),
    ],
)
def test_a_tiny_file_that_is_misjudged_is_read_with_its_encoding(write, encoding, names):
    path = write(PLAIN.replace("owl", names[0]).replace("cat", names[1]).encode(encoding))
    read = read_posteriors(path, encoding=encoding)
    assert (list(read.classes), read.notes) == (names, ())
    with pytest.raises(InputError, match=r"guessed as .*--encoding"):
        read_posteriors(path, label="truth")


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a\0"])
def test_an_unknown_encoding_is_refused(write, encoding):
    with pytest.raises(InputError, match=r"table.csv: .* is not an encoding"):
        read_user_table(write(PLAIN), encoding)


def test_an_accent_far_down_a_file_counts(write):
    text = PLAIN + ROWS * 20_000 + "0.5,0.5,größe\n"
    assert read_user_table(write(text.encode("cp1252"))).cell(-1, 2) == "größe"


REFUSED = {
    "the file is empty": "",
    "no rows below the header": "owl,cat,label\n",
    "only one column": "owl cat label\n0.5 0.5 owl\n",
    "row 4: the header has 3 columns and this row has 2": PLAIN + "0.5,0.",
    "row 4: the header has 3 columns and this row has 5": PLAIN + "0,5,0,5,owl\n",
    "row 2: a double quote": PLAIN.replace(",owl\n", ',"owl\n'),
    "row 3: a double quote": 'a,b\n1,x\n2,"y\n3,z\n4,"w\n',
    "row 3: the text is not valid utf-8": b"\xef\xbb\xbfa,b\n1,x\n2,\xe9\n",
    "row 4: the text is not valid utf-8": b"a,b\n1,\xc3\xa9\n2,x\n3,\xe9\n",
    "gzip file is damaged": gzip.compress(PLAIN.encode())[:-10],
    "workbook is damaged": XLSX[:-200],
    "Parquet file is damaged": PARQUET[:-20],
    "not an xlsx workbook": zipped({"table.csv": PLAIN}),
    "row 3, column B: the formula": saved(workbook(data=[*CELLS[:2], [0.4, "=1-A3", "cat"]])),
    r"\(.xls\)": b"\xd0\xcf\x11\xe0" + bytes(100),
    "HTML": "<!DOCTYPE html><p>a,b</p>",
    "line 2, character 11: this is not valid JSON": '{"owl": 1, "cat": 0}\n{"owl": 0,',
    "limit of 20 levels": "[" * 100_000,
    "there are no rows": "[]",
    'orient="records"': FRAME.to_json(),
    "Strict Open XML": zipped({"xl/workbook.xml": "http://purl.oclc.org/ooxml/spreadsheetml/main"}),
    "an ARFF file": "% a, b\n" * 200 + "\n@RELATION birds\n@attribute a numeric\n@data\n1,2\n",
    "Weka's output": "\n\n=== Predictions on test data ===\n\n inst#  actual  predicted\n",
    "this is Weka's": "inst#,actual,predicted,error,distribution,\n1,1:a,1:a,,*0.9,0.1\n",
    "a binary file": bytes(range(256)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_table_is_refused(write, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_user_table(write(REFUSED[message]))


def test_a_path_that_is_no_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot read the file"):
            read_user_table(path)


def test_a_pipe_can_be_read():
    output, feed = os.pipe()
    os.write(feed, PLAIN.encode())
    os.close(feed)
    assert read_user_table(f"/dev/fd/{output}").rows.tolist() == [2, 3]
    os.close(output)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(write):
    text = 'Title\n\na,b\n1,"two\nlines"\n\n,\n2,x\n'
    rows = [["Title"], [], ["a", "b"], [1, "two\nlines"], [], [], [2, "x"]]
    for content in (text, saved(workbook(data=rows))):
        assert read_user_table(write(content)).rows.tolist() == [4, 7]


def test_a_workbook_keeps_shown_zeros_and_names_the_sheets_not_read(write):
    book = workbook(old=CELLS, new=[["id", "x"], [7, 1]], more=CELLS)
    book["old"].sheet_state = "hidden"
    book["new"]["A2"].number_format = "000"
    book.active = 1
    table = read_user_table(write(saved(book)))
    assert table.cell(0, 0) == "007"
    assert "sheet 'new': only this sheet was read, not 'more'" in table.notes[0]


def test_parquet_columns_of_any_type_pass_through(write):
    frame = pd.DataFrame(
        {
            "True": np.float32([0.7, 0.1]),
            "False": np.float32([0.3, 0.9]),
            "label": [True, False],
            "tags": [[1], None],
            "kind": pd.Categorical(["a", None]),
        },
        index=pd.Index([2**60 + 1, 5], name="id"),
    )
    read = read_posteriors(write(frame.to_parquet()))
    assert read.probabilities.dtype == np.float32
    assert np.array_equal(read.probabilities, frame[["True", "False"]])
    assert read.others.to_pydict() == {
        "id": [str(2**60 + 1), "5"],
        "label": ["True", "False"],
        "tags": ["[1]", ""],
        "kind": ["a", ""],
    }


@pytest.mark.parametrize(
    "content", [PLAIN, XLSX, PARQUET, JSON_LINES], ids=["csv", "xlsx", "parquet", "json"]
)
@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_CELLS", 5), ("MAX_COLUMNS", 2), ("MAX_BYTES", 9)]
)
def test_limits_hold_for_every_format(write, monkeypatch, content, limit, value):
    monkeypatch.setattr(sizes, limit, value)
    with pytest.raises(InputError, match="exceed the limit"):
        read_user_table(write(content))


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sizes.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2,000 MB"):
        read_user_table(tmp_path / "huge.csv")


def test_files_that_unpack_to_far_more_are_refused(write, monkeypatch):
    twenty_gigabytes = gzip.compress(b"0,1\n" * 2_500_000) * 2000
    monkeypatch.setattr(sizes, "MAX_RATIO", 1)
    with pytest.raises(InputError, match="unpacks to more than 100 MB"):
        read_user_table(write(twenty_gigabytes))
    monkeypatch.setattr(sizes, "MAX_WORKBOOK_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to 2 MB"):
        read_user_table(write(zipped({"xl/workbook.xml": " " * 2_000_000})))
    monkeypatch.setattr(sizes, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_user_table(write(pd.DataFrame({"a": ["x" * 1000] * 2000, "b": 1}).to_parquet()))


def test_ragged_rows_keep_their_cells_and_numbers_beside_cells_of_several_lines(tmp_path):
    path, text = tmp_path / "t.csv", b'a,b\n1,2\r\n3,4,\n"x\ny,z\nw",5\n6,7\r8,9\n'
    path.write_bytes(text)
    table = read_user_table(path)
    assert table.text(0).to_pylist() == ["1", "3", "x\ny,z\nw", "6", "8"]
    assert table.rows.tolist() == [2, 3, 4, 5, 6]
    path.write_bytes(text + b"1,2,3\n")
    with pytest.raises(InputError, match="row 7: the header has 2 columns"):
        read_user_table(path)


@pytest.mark.parametrize("kind", ["text", "list", "struct", "fixed"])
def test_parquet_that_repeats_a_long_text_is_refused_before_it_is_unpacked(write, kind):
    text = pa.array(["x" * 1_000_000], pa.binary(1_000_000) if kind == "fixed" else pa.string())
    cells = pa.DictionaryArray.from_arrays(np.zeros(10_000, dtype=np.int32), text)
    if kind == "list":
        cells = pa.ListArray.from_arrays([0, 10_000], cells)
    if kind == "struct":
        cells = pa.StructArray.from_arrays([cells], ["part"])
    file = io.BytesIO()
    if kind == "fixed":  # Arrow's writer would unpack all rows at once
        with pyarrow.parquet.ParquetWriter(file, pa.schema({"a": text.type})) as writer:
            writer.write_table(pa.table({"a": pa.concat_arrays([text] * 20)}))
    else:
        pyarrow.parquet.write_table(pa.table({"a": cells}), file, store_schema=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizes, "MAX_BYTES", 10_000_000)
        patch.delattr(pyarrow.parquet.ParquetFile, "read")
        with pytest.raises(InputError, match="limit of 10 MB"):
            read_user_table(write(file.getvalue()))


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_row_over_the_limit_is_refused_though_each_cell_is_under_it(write, monkeypatch, line_end):
    monkeypatch.setattr(sizes, "MAX_ROW_CHARACTERS", 1000)
    text = PLAIN + f"{'1' * 600},{'2' * 600},owl\n"
    with pytest.raises(InputError, match="row 4: the row exceeds the limit of 1,000 characters"):
        read_user_table(write(text.replace("\n", line_end)))
