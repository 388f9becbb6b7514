import csv
import io
import re

import pytest

from evoframe.core.safe import csv_text

PEOPLE = "id;mass;town\n" + "".join(f"{n};{n},5;Köln\n" for n in range(1, 6)) + "6;?;Bonn\n"
HOSTILE = '"\x1b[2J[red]name",=cmd(),n\n"\x1b]0;title\x07",@SUM(A1),-1.5\n\u202eevil,+1+1,-2\n'


@pytest.fixture
def inspect(cli, tmp_path):
    def call(content, options=""):
        (tmp_path / "t.csv").write_bytes(content.encode())
        return cli(f"inspect t.csv {options}")

    return call


def test_shows_the_decisions_and_each_column(inspect):
    status, out, err = inspect(PEOPLE)
    assert (status, err) == (0, "")
    assert [re.split("  +", line) for line in out.splitlines()] == [
        ["Read 6 rows × 3 columns (a header, separated by semicolons, decimal commas)."],
        ["#", "COLUMN", "KIND", "MISSING", "EXAMPLES", "INPUT"],
        ["1", "id", "identifier", "0", "1 | 2 | 3", "no: row numbers or identifiers"],
        ["2", "mass", "number", "1", "1.5 | 2.5 | 3.5", "yes"],
        ["3", "town", "category (2)", "0", "Köln | Bonn", "yes"],
    ]


def test_takes_the_reading_options(inspect):
    assert "category (5)" in inspect(PEOPLE, "--categorical mass")[1]
    assert "Read 7 rows" in inspect(PEOPLE, "--no-header --sep semicolon")[1]


def test_a_bad_cell_is_named_and_kept(inspect):
    content = PEOPLE.replace("2,5", "#REF!")
    assert "'#REF!' on line 3 is not a number" in inspect(content)[1]
    _, out, err = inspect(content, "--csv")
    assert "\n2,#REF!,Köln\n" in out
    assert "'#REF!' on line 3" in err


def test_csv_is_clean_and_reads_back_unchanged(inspect):
    status, out, err = inspect("Title\n13.01.2024;1,5;01234\n14.01.2024;NA;90210\n", "--csv")
    assert out == "column1,column2,column3\n2024-01-13,1.5,01234\n2024-01-14,,90210\n"
    assert (status, err[:11]) == (0, "Read 2 rows")
    assert inspect(out, "--csv")[1] == out


@pytest.mark.parametrize("options", ["", "--csv", "--categorical absent"])
def test_no_escape_code_or_markup_takes_effect(inspect, options):
    printed = "".join(inspect(HOSTILE, options)[1:])
    assert r"\x1b[2J[red]name" in printed
    assert not {*printed} & {"\x1b", "\x07", "\u202e"}


def test_no_formula_reaches_a_spreadsheet(inspect):
    rows = [*csv.reader(io.StringIO(inspect(HOSTILE, "--csv")[1]))]
    assert [row[1:] for row in rows] == [["'=cmd()", "n"], ["'@SUM(A1)", "-1.5"], ["'+1+1", "-2"]]


def test_harmless_text_is_left_as_it_is():
    assert csv_text(["a"], [["-"], ["+1"], ["x\ty"], ["\t=1"]]) == "a\n-\n+1\nx\ty\n'\t=1\n"


def test_help_and_mistakes(cli):
    assert "--csv" in cli("inspect --help")[1]
    for command, message in (("inspect", "Usage"), ("inspect absent.csv", "no file")):
        status, out, err = cli(command)
        assert (status, out) == (2, "")
        assert message in err
