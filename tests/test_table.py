import csv
import lzma
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regvar import RegvarError
from regvar.data.table import Columns, read_table
from regvar.data.writer import WRITERS, write_table
from regvar.text import label_key

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="file.csv", text_column=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, text_column)

    return write_and_read


@pytest.mark.parametrize("name", ["excel.csv", "titled.csv"])
def test_spreadsheet_exports_read_like_the_clean_file(name):
    clean, saved = read_table(INPUTS / "clean.csv"), read_table(INPUTS / name)
    assert len(clean.rows) == 6
    assert saved.texts() == clean.texts()
    assert [label_key(label) for label in saved.labels()] == clean.labels()


def test_stray_quotes_in_a_headerless_tab_file_join_no_rows(read):
    found = read('"It opens well.  \t1\nThen\x85 nothing.  \t0\nA "twist" too far"  \t0\nFine.\t1\n', "films.txt")
    assert found.texts() == ['"It opens well.', "Then\x85 nothing.", 'A "twist" too far"', "Fine."]
    assert found.labels() == ["1", "0", "0", "1"]


def test_a_formulas_error_is_no_label_and_a_no_break_space_is_a_space(read):
    found = read("text,label\nGood\xa0soup.,#N/A\n")
    assert (found.texts(), found.labels(), found.rows) == (["Good soup."], [""], [["Good\xa0soup.", "#N/A"]])


def test_cells_stay_text(read):
    assert read("id,text\n007,NA\n1.50,null\n").rows == [["007", "NA"], ["1.50", "null"]]
    assert read('{"id": 1.50, "text": "NA"}\n{"text": null}\n', "f.jsonl").rows == [["1.50", "NA"], ["", ""]]


cells = st.text('ab ,;|\t"\né🥟', min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(cells, min_size=1, max_size=6), st.sampled_from(",;|\t"))
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("table") / "file.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["Label", "Text"], *(["a", text] for text in texts)])
    assert read_table(path).texts() == texts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lines.txt", "Good soup.\n\nFeedback, sadly, was ignored.\nBad bread.\n"),
        ("column.csv", 'text\nGood soup.\nFeedback, sadly, was ignored.\n"Bad bread."\n'),
        ("bare.csv", 'Good soup.\n"Feedback, sadly, was ignored."\nBad bread.\n'),
        ("label-first.csv", "1;Good soup.;\n0;Feedback, sadly, was ignored.;\n0;Bad bread.;\n"),
        ("fenced.csv", '```csv\ntext,label\nGood soup.,1\n"Feedback, sadly, was ignored.",0\nBad bread.,0\n```\n'),
        ("packed.txt.xz", lzma.compress(b"Good soup.\nFeedback, sadly, was ignored.\nBad bread.\n")),
    ],
)
def test_no_row_is_lost_to_a_guess_about_the_header(read, name, content):
    assert read(content, name).texts() == ["Good soup.", "Feedback, sadly, was ignored.", "Bad bread."]


@pytest.mark.parametrize(
    "content",
    [
        "Export,\nbody,stars\nGood soup.,5\nBad bread.,1\nFine wine.,5\n",
        "sep=;\ntext;label\nGood soup.;5\nBad bread.;1\nFine wine.;5\n",
        "id~text~label\n1~Good soup.~5\n2~Bad bread.~1\n3~Fine wine.~5\n",
        "7,Good soup.,5\n8,Bad bread.,1\n9,Fine wine.,5\n",
        "text,label\rGood soup.,5\rBad bread.,1\rFine wine.,5\rTotal,11\r",
    ],
    ids=["unusual names", "declared separator", "unusual separator", "no header", "totals"],
)
def test_the_text_and_label_columns_are_found(read, content):
    found = read(content)
    assert (found.texts(), found.labels()) == (["Good soup.", "Bad bread.", "Fine wine."], ["5", "1", "5"])


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ("title,body\nA soup,Good soup.\nA loaf,Bad bread.\n", 'text column of file.csv: "title", "body"'),
        ("text,intent,sentiment\nGood soup.,a,b\n", 'label column of file.csv: "sentiment", "intent"'),
        ("text,team,tier\nGood soup.,a,b\nBad bread.,a,b\n", 'label column of file.csv: "team", "tier"'),
        ("text,topic\nGood soup.,soup\nBad bread.,bread\n", 'No label column .* found "text", "topic"'),
        ("where is my parcel,parcel\nit broke in two,damage\n", 'No text column .* found "where is my parcel"'),
    ],
)
def test_where_columns_cannot_be_told_it_lists_them_and_asks(read, content, question):
    with pytest.raises(RegvarError, match=question):
        read(content).positions(Columns())


def test_a_column_can_be_named_in_any_case_and_ids_are_no_labels(read):
    assert read("title,body\nA soup,Good soup.\n", text_column="BODY").texts("BODY") == ["Good soup."]
    assert read("id,text\nA-1,Good soup.\nA-2,Bad bread.\n").positions(Columns()) == (1, None)


def test_a_workbook_as_people_keep_it_reads_like_the_clean_file(tmp_path):
    clean, book = read_table(INPUTS / "clean.csv"), openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    sheet = book.create_sheet("Answers")
    for row in (["Survey, May"], [], [None, "Review", "Sentiment"], *([None, *row] for row in clean.rows), [None, " "]):
        sheet.append(row)
    book.save(tmp_path / "book.XLSX")
    assert read_table(tmp_path / "book.XLSX").rows == clean.rows
    book.copy_worksheet(sheet)
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(RegvarError, match='the sheets "Answers", "Answers Copy"'):
        read_table(tmp_path / "two.xlsx")


@pytest.mark.parametrize("suffix", WRITERS)
@given(st.lists(st.text("ab =+-@'\t\n\r\",;1\x1b\x85é🥟").filter(str.strip), min_size=1, max_size=4))
@settings(max_examples=25)
def test_whatever_is_written_is_read_back(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.mktemp("table") / f"file{suffix}"
    write_table(pd.DataFrame({"text": texts, "label": "007", "=note": texts}), path)
    found = read_table(path)
    assert (found.header, found.rows) == (["text", "label", "=note"], [[text, "007", text] for text in texts])


def test_no_cell_runs_as_a_formula_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"text": ["=1+1", "@SUM(A1)", "-2+3", " =A1", "+cmd"], "label": -1})
    write_table(frame, tmp_path / "out.csv")
    write_table(frame, tmp_path / "out.xlsx")
    with (tmp_path / "out.csv").open() as file:
        assert list(csv.reader(file))[1:] == [[f"'{text}", "-1"] for text in frame.text]
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active)[1:]
    assert {(text.data_type, label.data_type) for text, label in rows} == {("s", "n")}


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(UnicodeEncodeError):
        write_table(pd.DataFrame({"text": ["fine", "\ud800"]}, dtype=object), tmp_path / "out.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "cause"), [("f.xlsx", "not an .xlsx"), ("f.parquet", "not a Parquet"), ("f.xls", "Save it as .xlsx")]
)
def test_a_file_that_is_not_what_its_name_says_is_refused(read, name, cause):
    with pytest.raises(RegvarError, match=cause):
        read("text\nGood soup.\n", name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (",,\n,,\n", "is empty"),
        ("text,label\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "not UTF-8"),
        ("text,label\nGood, really,1\n", "row 1 has 3 cells"),
        ('text,label\nFine,1\n"Good,1\nBad,0\n', "line 3 has a stray quote"),
        ("text,Text\na,b\n", "more than one column"),
    ],
)
def test_a_bad_file_gets_its_cause_named(read, content, cause):
    with pytest.raises(RegvarError, match=cause):
        read(content).texts()


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_past_the_limit_is_refused(tmp_path, suffix):
    write_table(pd.DataFrame({"text": ["Good soup. " * 30] * 200}), tmp_path / f"file{suffix}")
    with pytest.raises(RegvarError, match="limit of 20,000"):
        read_table(tmp_path / f"file{suffix}", limit=20_000)
