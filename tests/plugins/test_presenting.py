import json

import pytest

import evoframe as ef
from evoframe.builtin import OneMax
from evoframe.report.answer import answer_lines

PLUGIN = """
import evoframe as ef

class Shown(ef.Problem):
    def encoding(self): return ef.Bits(3)
    def evaluate(self, bits): return bits.sum(axis=1)
    def present(self, bits): return {}

evoframe_problems = ef.hookimpl(lambda: [Shown])
"""


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("a\r\n\tb\n", ["a", "        b"]),
        ([[0, 3, 1], [], [2.5]], ["0 3 1", "–", "2.5"]),
        ({"mon": ["Ann", "Bo"], "sunday": {"a": 1, "b": None}},
         ["mon     Ann, Bo", "sunday  a  1", "        b  –"]),
        ([{"van": 1, "stops": [4, 5]}, {"van": 2, "stops": [6]}],
         ["van  stops", "1    4 5", "2    6"]),
        (["Van 1: a, b", "Van 2: c"], ["Van 1: a, b", "Van 2: c"]),
        ([[[1], [2]], [[3], [4]]], ["1.  1", "    2", "2.  3", "    4"]),
        (0, ["0"]),
    ],
)  # fmt: skip
def test_an_answer_reads_well(answer, lines):
    assert answer_lines(answer) == lines


def test_the_answer_replaces_the_genome_and_is_escaped(install, cli, tmp_path):
    text = "<b>van</b> 1\nvan\x1b[2J 2"
    install("shown", PLUGIN.format(repr(text)))
    out = cli("run shown --out a")[1]
    assert "answer   <b>van</b> 1\n         van\\x1b[2J 2\n" in out
    assert "best" not in out
    assert "&lt;b&gt;van&lt;/b&gt; 1\nvan" in (tmp_path / "a/report.html").read_text()
    assert json.loads((tmp_path / "a/run.json").read_text())["result"]["answer"] == text
    assert json.loads(cli("resume a --json")[1])["answer"] == text
    loaded = ef.load("a")
    assert (loaded.answer, loaded.best.tolist()) == (text, [0, 0, 0])
    assert "&lt;b&gt;van" in loaded._repr_html_()


def test_a_huge_answer_is_truncated_only_in_the_terminal(install, cli, no_report):
    install("shown", PLUGIN.format("'x' * 9000 + '\\nline' * 5000"))
    out = cli("run shown --out a")[1]
    assert len(out) < 2000
    assert "4,941 more lines" in out
    assert len(ef.load("a").answer) == 34_000


def test_without_present_the_json_holds_the_best(cli, no_report):
    assert json.loads(cli("run onemax --size 3 --json")[1])["best"] == [1, 1, 1]


def test_present_cannot_change_the_best():
    class Careless(OneMax):
        def present(self, bits):
            bits *= 7
            return bits

    result = ef.run(Careless, size=2)
    assert (result.best.tolist(), result.answer) == ([1, 1], [7, 7])


@pytest.mark.parametrize(
    ("present", "fault"),
    [
        (lambda self, x: 1 / 0, "ZeroDivisionError"),
        (lambda self, x: None, "It gave None"),
        (lambda self, x: {"routes": [map(int, x)]}, "It gave a map"),
    ],
)
def test_an_error_in_present_keeps_the_result(tmp_path, present, fault):
    with pytest.warns(RuntimeWarning, match=fault):
        ef.run(type("Faulty", (OneMax,), {"present": present}), size=3, out=tmp_path)
    result = ef.load(tmp_path)
    assert (result.fitness, result.answer, len(result.faults)) == (3, None, 1)


def test_a_front_of_objects_is_presented_and_kept(tmp_path):
    class Either(ef.Problem):
        direction = "minimize", "maximize"

        def encoding(self):
            return ef.Record(rule=ef.Choice([min, max]))

        def evaluate_one(self, x):
            return x["rule"](1, 2), x["rule"](1, 2)

        def present(self, x):
            return [x["rule"], x["rule"](1, 2)]

    for result in ef.run(Either, seed=1, out=tmp_path), ef.load(tmp_path):
        assert result.front.answers == [["min", 1], ["max", 2]]
        assert result.answer in result.front.answers
