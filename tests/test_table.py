import csv
import lzma
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regvar import RegvarError
from regvar.data import table
from regvar.data.table import read_table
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


def test_an_unknown_column_is_asked_for_and_can_be_named(read):
    content = "Export,\nbody,stars\nGood soup.,5\nBad bread.,1\n"
    with pytest.raises(RegvarError, match='found "body", "stars". Pass --text-column'):
        read(content.removeprefix("Export,\n")).texts()
    assert read(content, text_column="BODY").texts("BODY") == ["Good soup.", "Bad bread."]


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


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_CHARACTERS", 1000)
    with pytest.raises(RegvarError, match="limit of 1,000"):
        read("text\n" + "Good soup.\n" * 100)
