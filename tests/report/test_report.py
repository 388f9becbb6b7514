import csv
import html
import io
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import evoframe as ef
from evoframe.report import Grid, Panel, canvas, label_points, shorten
from evoframe.report.style import plain_ticks
from evoframe.report.tiles import Tile, tiles_of
from evoframe.storage import archive
from report.reading import pictures
from support import same_run, sphere

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
COLUMNS = [
    "<script>alert(1)</script>",
    "$\\frac{a$ & $b$",
    "{{ 7*7 }}",
    "_高さ\x1b[31m",
    "</td><h1>",
]
LABELS = ['"><img src=x onerror=alert(2)>', "$$", "=cmd()"]
PROBE = """<!doctype html><iframe src="run/report.html" width="360"></iframe><script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  const drawn = [...page.images].filter(image => image.naturalWidth > 0);
  document.body.textContent = [
    `drawn=${drawn.length}/${page.images.length}`,
    `scripts=${page.scripts.length}`, `headings=${page.querySelectorAll("h1").length}`,
    `overflows=${root.scrollWidth > root.clientWidth}`,
    `shown=${page.body.innerText.includes("<script>alert(1)</scr" + "ipt>")}`,
  ].join(" ");
};
</script>"""


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    rng = np.random.default_rng(0)
    with (folder / "<b>.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [[*rng.normal(i % 3, 1, 4).round(2), LABELS[i % 3]] for i in range(60)]
        csv.writer(file).writerows([COLUMNS, *rows])
    result = ef.run("weights", data=folder / "<b>.csv", seed=1, out=folder / "run")
    assert not any("lacks" in note for note in result.notes)
    return folder


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_hostile_names_stay_text_in_a_narrow_browser(hostile):
    (hostile / "probe.html").write_text(PROBE)
    flags = ["--headless", "--dump-dom", "--no-first-run", "--allow-file-access-from-files"]
    unwanted = "gpu", "quic", "background-networking", "component-update", "sync"
    flags += [f"--disable-{feature}" for feature in unwanted]
    flags += [f"--user-data-dir={hostile / 'profile'}"] + ["--no-sandbox"] * (os.getuid() == 0)
    command = [CHROMIUM, *flags, (hostile / "probe.html").as_uri()]
    seen = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    count = len(pictures(hostile / "run"))
    assert count >= 5
    assert f"drawn={count}/{count} scripts=0 headings=1 overflows=false shown=true" in seen


def test_labels_are_drawn_as_they_were_spelt(hostile):
    drawn = " ".join(pictures(hostile / "run"))
    assert all(text in drawn for text in ("$$", "$\\frac{a$ & $b$", "高さ", "=cmd()"))
    assert "mathdefault" not in drawn


def test_the_sections_are_in_order_and_the_report_can_be_regenerated(hostile, cli):
    path = hostile / "run/report.html"
    page = path.read_text("utf-8")
    parts = [
        "test accuracy",
        "Confusion",
        "Convergence",
        "Self-adapted",
        "Weights into",
        "To repeat",
    ]
    assert sorted(parts, key=page.index) == parts
    path.unlink()
    assert cli("report", hostile / "run")[0] == 0
    assert path.read_text("utf-8") == page


def test_the_command_in_the_report_repeats_the_run(cli):
    flags = "--hidden 3 2 --test-size 30 --no-elitism --population 8 --max-evaluations 200"
    cli(f"run weights sklearn:iris {flags} --drop 'sepal width (cm)' --out a")
    page = (ef.load("a").out / "report.html").read_text("utf-8")
    command = html.unescape(re.findall("<pre>evoframe (.*?)</pre>", page)[-1])
    assert cli(f"{command} --out b")[0] == 0
    assert same_run(ef.load("a"), ef.load("b"))


def test_a_plugin_adds_panels_and_an_error_in_one_keeps_the_earlier_ones(tmp_path):
    class Drawn(ef.find_problem("onemax")):
        def panels(self, result):
            figure, axes = canvas()
            axes.semilogy([1, 1000], label="cost in $ or $")
            axes.legend()
            yield Panel("Costs", figure)
            yield Panel("Many", Grid(["n"], [[n] for n in range(500)]))
            raise KeyError("colour")

    result = ef.run(Drawn, size=20, seed=1, out=tmp_path)
    assert result.fitness == 20
    assert "KeyError('colour')" in result.notes[0]
    assert "cost in $ or $" in pictures(tmp_path)[0]
    assert "The first 200 of 500 rows" in (tmp_path / "report.html").read_text("utf-8")


def test_no_control_character_reaches_the_page_or_its_figures(tmp_path, cli):
    controls, writing = "\x1b\x00\r\x7f\x9b\u202e\u2066\u200f", "می\u200cرود שלום"

    class Drawn(ef.Problem):
        def encoding(self):
            return ef.Record(tag=ef.Choice([controls]), bits=ef.Bits(8))

        def evaluate_one(self, candidate):
            return candidate["bits"].sum()

        def panels(self, result):
            figure, axes = canvas()
            axes.set_title(f"in a figure{controls}")
            yield Panel(controls, figure, f"{controls}\udc80")
            yield Panel(2026, Grid([controls], [[writing]]), None)

    result = ef.run(Drawn, max_generations=1, out=tmp_path / "run")
    assert cli("report run")[0] == 0
    page = (result.out / "report.html").read_bytes().decode()
    assert all(text in page for text in (writing, r"\u001b", r"\u202e", "2026"))
    assert "in a figure" in pictures(result.out)[0]
    assert not set(controls) & set(page + "".join(pictures(result.out)) + result._repr_html_())


def test_saved_cards_are_shown_as_text_or_refused(cli):
    def report(cards):
        with path.with_name("panels.npz").open("wb") as file:
            archive.write(file, cards)
        return cli("report run")

    path = ef.run("onemax", max_generations=1, out="run").out / "report.html"
    page, card = path.read_text("utf-8"), {"title": "", "caption": "", "wide": False}
    figures = "<svg", "<html/>", "\udc80", '<!DOCTYPE svg [<!ENTITY a "b">]><svg/>', 1
    for wrong in None, [1], [{}], [card | {"rows": [1]}], *([card | {"svg": f}] for f in figures):
        status, _, said = report(wrong)
        assert (status, "damaged" in said) == (2, True), wrong
        assert path.read_text("utf-8") == page
    script = '"><script>\x1b'
    svg = '<svg xmlns="http://www.w3.org/2000/svg"><script>\u202e</script></svg>'
    texts = {"title": script, "caption": script, "header": [script], "rows": [[script], []]}
    assert report([card | texts, card | texts | {"svg": svg}])[0] == 0
    assert not re.search("<script|\x1b|\u202e", path.read_text("utf-8") + pictures(path.parent)[-1])


def test_a_problems_own_file_never_overwrites_the_users(tmp_path):
    class Writes(ef.find_problem("onemax")):
        file_names = ("bits.txt",)

        def file_text(self, name, result):
            return str(result.fitness)

    ef.run(Writes, size=20, seed=1, out=tmp_path / "a")
    assert (tmp_path / "a/bits.txt").read_text() == "20.0"
    (tmp_path / "bits.txt").write_text("mine")
    with pytest.raises(ef.UsageError, match="would overwrite"):
        ef.run(Writes, out=tmp_path)


def test_an_infeasible_run_says_so(tmp_path):
    ef.minimize(sum, ef.Bits(20), constraints=[lambda x: 1], max_generations=2, out=tmp_path)
    assert "No feasible candidate" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("algorithm", ["auto", "ega", "sga"])
def test_a_result_plots_and_shows_in_a_notebook(algorithm):
    space = ef.Record(x=ef.Reals(-1, 1, size=2), tag=ef.Choice(["<b>"]))
    result = ef.minimize(lambda c: sphere(c["x"]), space, algorithm=algorithm, max_generations=20)
    figure = result.plot()
    figure.savefig(io.BytesIO())
    np.testing.assert_array_equal(figure.axes[0].lines[-1].get_ydata(), result.history["best"])
    assert "&lt;b&gt;" in result._repr_html_()


def test_long_labels_keep_their_ends():
    assert shorten("measurement number seventeen (mm)", 15) == "measureme… (mm)"


def test_a_tile_holds_one_value_with_its_interval_and_baselines():
    metrics = {"test_accuracy": 0.9, "test_accuracy_interval": [0.8, 0.95], "test_mape": 3.712}
    metrics |= {"baseline_accuracy": 0.5, "purity": [1.0, 0.5], "test_recall": {"a": 1.0}}
    assert tiles_of(metrics) == [
        Tile("test accuracy", "90.0%", ["95%: 80.0% to 95.0%", "baseline 50.0%"]),
        Tile("test MAPE", "3.71%"),
    ]


def test_labels_of_points_that_coincide_do_not_overlap():
    figure, axes = canvas()
    axes.set(xlim=(-1, 1), ylim=(-1, 1))
    label_points(axes, np.zeros((15, 2)), [*map(str, range(15))])
    figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in axes.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 15


def test_large_numbers_on_an_axis_stand_apart():
    figure, axes = canvas()
    axes.plot([12_000, 755_000], [0, 1])
    plain_ticks(axes)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent().padded(5) for label in axes.get_xticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
    assert "250,000" in [label.get_text() for label in axes.get_xticklabels()]


def test_convergence_leaves_out_stages_whose_fitness_is_not_comparable():
    result = ef.run("cluster", data="sklearn:wine", target="target", max_groups=6, seed=1)
    drawn = result.plot().axes[0].lines[-1].get_ydata()
    assert np.nanmin(drawn) == drawn[-1] == result.fitness
