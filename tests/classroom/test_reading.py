"""Files as people save them give the clean table, or a message with the setting."""

import pandas as pd
import pytest

import bayeslab as bl

TABLE = pd.DataFrame(
    {
        "âge (y)": [1.5, -20.25, None],
        "pain": ["None", "a, b; c", "très mal"],
        "y": [0, 1, 1200],
        "day": pd.to_datetime(["2020-02-01", "2021-11-13", "2022-01-31"]),
        "seen": [True, False, True],
    }
)
CLEAN = pd.DataFrame({"y": [1, 0], "x": [1.5, 1200.5]})


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **settings):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        return bl.read_table(tmp_path / name, **settings)

    return read


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_separators_and_byte_order_marks(sep, encoding, read):
    text = TABLE.to_csv(sep=sep, index=False, lineterminator="\r\n")
    pd.testing.assert_frame_equal(read(text.encode(encoding)), TABLE)


def test_a_workbook_with_a_margin_and_a_second_sheet(tmp_path):
    file = tmp_path / "t.XLSX"
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        TABLE.to_excel(book, sheet_name="one", index=False, startrow=2, startcol=1)
        CLEAN.astype(str).to_excel(book, sheet_name="two", index=False)
    pd.testing.assert_frame_equal(bl.read_table(file), TABLE)
    pd.testing.assert_frame_equal(bl.read_table(file, sheet_name="two"), CLEAN)
    with pytest.raises(ValueError, match=r"sheet_name= from \['one', 'two'\]"):
        bl.read_table(file, sheet_name="three")


@pytest.mark.parametrize("name", ["penguins", "hills", "quine", "mroz"])
def test_agrees_with_pandas_on_a_clean_file(name, read):
    table = bl.load_dataset(name)
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)), table)


def test_what_looks_the_same_is_the_same(read):
    text = (
        " y ,a\u0302ge\u00a0 group\n1, cafe\u0301 noir\n,\n\n0 ,café\u00a0noir\u200b\n"
    )
    assert read(text).to_dict("list") == {"y": [1, 0], "âge group": ["café noir"] * 2}


def test_quotes_digits_and_errors_as_programs_write_them(read):
    table = read("x,place\n１.５,d'Or\n−2,d’Or\n#DIV/0!,\n")
    expected = pd.DataFrame({"x": [1.5, -2, None], "place": ["d'Or", "d'Or", None]})
    pd.testing.assert_frame_equal(table, expected)


def test_a_cover_sheet_is_not_taken_for_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, index=False)
        CLEAN.to_excel(book, sheet_name="data", index=False)
    with pytest.raises(ValueError, match=r"sheet_name=.*'data'"):
        bl.read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("content", "complaint", "settings"),
    [
        ("Survey,\ny,x\n1,1.5\n0,1200.5\n", "skiprows=", {"skiprows": 1}),
        ("My survey\ny,x\n1,1.5\n0,1200.5\n", "skiprows=", {"skiprows": 1}),
        ("Survey\ny;x\n1;1.5\n0;1200.5\n", "skiprows=", {"skiprows": 1}),
        ("\ny,x\n1,1.5\n0,1200.5\n", "skiprows=", {"skiprows": 1}),
        (CLEAN.to_csv(index=False).encode("utf-16"), "utf-16", {"encoding": "utf-16"}),
    ],
)
def test_a_file_that_needs_a_setting_says_which(content, complaint, settings, read):
    with pytest.raises(ValueError, match=complaint):
        read(content, drop_gaps_in=["x"])
    pd.testing.assert_frame_equal(read(content, **settings), CLEAN)


@pytest.mark.parametrize(
    ("content", "settings", "complaint"),
    [
        ("y,é\n1,2\n".encode("cp1252"), {}, "encoding=.*cp1252"),
        ("weight\n1\n0\n", {}, "sep=','"),
        ("y,x\n1,2\n0,1,5\n", {}, "line 3"),
        ("y,x, x\n1,2,3\n", {}, "Several columns are called 'x'"),
        ("y,x\n", {}, "no rows"),
        ("", {}, "does not split"),
        ("y,x\n1,2\n", {"drop_gaps_in": ["X"]}, "drop_gaps_in.*Did you mean 'x'"),
        ("y,x\n1,01/02/2020\n", {"parse_dates": ["x"]}, "date_format="),
        ("y,x\n1,2\n", {"thousands": "."}, "both decimal= and thousands="),
        ("y,x\n1,2\n", {"name": "t.xlsx"}, "not a workbook"),
        ("y,x\n1,2\n", {"name": "t.xls"}, "Save it as .xlsx"),
    ],
)
def test_a_failure_names_its_cause(content, settings, complaint, read):
    with pytest.raises(ValueError, match=complaint):
        read(content, **settings)


def test_a_missing_file_says_where_it_was_sought(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=tmp_path.name):
        bl.read_table("absent.csv")


def test_dotted_thousands_leave_dotted_dates_alone(read):
    text = "day;x\n01.02.2020;1.200,5\n13.11.2021;3\n"
    marks = {"thousands": ".", "decimal": ","}
    assert read(text, **marks).iloc[0].tolist() == ["01.02.2020", 1200.5]
    dated = read(text, parse_dates=["day"], date_format="%d.%m.%Y", **marks)
    assert dated["day"][0] == pd.Timestamp("2020-02-01")


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("y;x\n1;1,5\n0;1200,5\n", {"decimal": ","}),
        ('y,x\n1,1.5\n0,"1,200.5"\n', {"thousands": ","}),
        ("y,x\n1,1.5\n0,1\u202f200.5\n", {"thousands": " "}),
    ],
)
def test_the_fit_names_the_marks_that_numbers_need(text, settings, read):
    with pytest.raises(ValueError, match=f"{next(iter(settings))}="):
        bl.fit_logistic("y ~ x", read(text))
    pd.testing.assert_frame_equal(read(text, **settings), CLEAN)


def test_gaps_are_dropped_only_on_request_and_are_counted(read):
    text = "x,region\n-999.0,NA\n2,EU\n.,EU\n3,NA\n"
    assert len(read(text)) == 4
    assert read(text)["region"].isna().sum() == 2
    codes = {"na_values": [".", -999], "keep_default_na": False}
    table = read(text, drop_gaps_in=["x", "region"], **codes)
    assert table.to_dict("list") == {"x": [2, 3], "region": ["EU", "NA"]}
    assert table.attrs["rows_read"] == 4
