import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

from facebench.plots.canvas import Canvas
from facebench.plots.curves import DET, ROC
from facebench.plots.histograms import SCORES
from facebench.plots.plot import Entry, Trace
from facebench.plots.progress import draw_progress
from facebench.plots.registry import overlays_for, plots_for
from facebench.plots.render import render, render_progress
from facebench.plots.style import DARK, LIGHT
from facebench.scoring.registry import TASKS
from tests.facebench.plots import scored

pytestmark = pytest.mark.filterwarnings("error")
ACCURACY = TASKS["verification"].metric("accuracy")
START = datetime(2026, 1, 5, tzinfo=UTC)
PUBLISHED = {"Human": {"far": [0.0, 0.1, 0.4], "tar": [0.5, 0.9, 0.99]}}


def texts(svg):
    """matplotlib writes each label as a comment before its outline."""
    ElementTree.fromstring(svg)
    return [text.replace("&amp;", "&") for text in re.findall("<!-- (.*?) -->", svg.decode())]


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def pair():
    return scored.entries(scored.verification, "_first", scored.HOSTILE)


def plot_of(entry, key):
    return next(plot for plot in plots_for(entry.result) if plot.key == key)


def axes_of(plot, entry):
    canvas = Canvas(LIGHT)
    plot.draw(canvas, [Trace(0, entry.name, plot.data(entry.result))])
    return canvas.axes


def every_plot():
    """Each kind once, alone and overlaid."""
    found = {}
    for case in scored.CASES:
        entries = scored.entries(case, "_first", scored.HOSTILE)
        for drawn, plots in ((entries[:1], plots_for), (entries, overlays_for)):
            for plot in plots(entries[0].result):
                key = plot.key if plot.key != "cmc" else case.__name__
                found.setdefault((key, len(drawn)), (plot, drawn))
    return found.values()


@pytest.mark.slow
def test_every_plot_is_drawn_with_its_stamp_and_names():
    for plot, entries in every_plot():
        labels = texts(render(plot, entries, format="svg", stamp="Synthetic data"))
        assert "Synthetic data" in labels
        assert not plot.overlay or all(entry.name in labels for entry in entries), plot.key
        assert {row["method"] for row in rows(render(plot, entries, format="csv"))} == {
            e.name for e in entries
        }


@pytest.mark.parametrize(
    ("case", "value"),
    [
        (scored.verification, 0.5),
        (scored.verification, -np.inf),
        (scored.verification, [1.7e308, -1.7e308]),
        (scored.verification, [1e-300, 0]),
        (scored.regression, 3.0),
        (scored.identification, 0.0),
    ],
)
def test_degenerate_answers_are_drawn_without_a_warning(case, value):
    truth, values = scored.answered(case)
    entry = Entry("Odd", scored.score(truth, np.resize(value, values.shape)))
    plots = plots_for(entry.result)
    assert plots
    assert all(texts(render(plot, [entry], format="svg")) for plot in plots)


def test_tied_scores_are_drawn_along_the_line_of_chance():
    truth, values = scored.answered(scored.verification)
    far, tar = axes_of(ROC, Entry("", scored.score(truth, values * 0))).lines[0].get_data()
    assert len(far) > 50
    assert tar == pytest.approx(100 * far)


def test_whiskers_span_the_intervals():
    entry = scored.entries(scored.identification, "A")[0]
    (whiskers,) = axes_of(plot_of(entry, "by-occlusion"), entry).collections
    ends = np.array([segment[:, 0] for segment in whiskers.get_segments()])
    assert ends == pytest.approx(100 * np.array([part.metrics["rank_1"].ci for part in entry.result.slices]))


def test_the_confusion_matrix_has_true_classes_in_rows():
    truth, values = scored.answered(scored.classification)
    entry = Entry("", scored.score(truth, values * 0))
    shares = axes_of(plot_of(entry, "confusion"), entry).collections[0].get_array()
    assert shares.tolist() == [[100, 0, 0, 0, 0]] * 5


def test_every_trial_is_in_a_cell_of_the_ratings():
    entry = scored.entries(scored.regression, "A")[0]
    assert axes_of(plot_of(entry, "ratings"), entry).collections[0].get_array().sum() == scored.TRIALS


@pytest.mark.parametrize("plot", [ROC, DET])
def test_published_curves_are_marked(plot):
    assert "Human (reported)" in texts(render(plot, pair(), format="svg", reported=PUBLISHED))
    last = rows(render(plot, pair(), format="csv", reported=PUBLISHED))[-1]
    assert last == {"method": "Human (reported)", "far": "0.4", "tar": "0.99"}


def test_other_plots_leave_published_curves_out():
    assert b"Human" not in render(SCORES, pair()[:1], format="csv", reported=PUBLISHED)


def test_a_plot_of_one_entry_refuses_two():
    with pytest.raises(ValueError, match="2 entries"):
        render(SCORES, pair(), format="svg")


def test_many_long_and_foreign_names_stay_inside_the_figure():
    names = [
        "W" * 300 + " v2",
        "人脸识别" * 20,
        "Сеть مرحبا 🙂",
        "a" + "\u0336" * 200 + "\n\0--b",
        *"abcdefgh",
    ]
    entries = [Entry(name, pair()[0].result) for name in names]
    pixels = np.array(Image.open(io.BytesIO(render(ROC, entries, format="png"))).convert("L"))
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255
    labels = " ".join(texts(render(ROC, entries, format="svg")))
    assert all(kept in labels for kept in ("W v2", "RenLian", "Сеть"))


def test_svg_is_transparent_vector_art_with_light_text_when_dark():
    entry = scored.entries(scored.classification, "A")[0]
    svg = render(plot_of(entry, "confusion"), [entry], format="svg", dark=True).decode()
    assert DARK.ink in svg
    assert DARK.paper not in svg
    assert "<image" not in svg


def test_pdf_embeds_truetype_and_no_date():
    pdf = render(ROC, pair(), format="pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert b"CreationDate" not in pdf


def test_threads_and_the_callers_settings_change_no_byte():
    jobs = [("svg", False), ("svg", True), ("pdf", False), ("png", True)]

    def drawn(job):
        return render(ROC, pair(), format=job[0], dark=job[1])

    alone = list(map(drawn, jobs))
    with matplotlib.rc_context({"font.family": "serif", "text.usetex": True}), ThreadPoolExecutor(4) as pool:
        before = dict(matplotlib.rcParams.copy())
        assert list(pool.map(drawn, jobs)) == alone
        assert dict(matplotlib.rcParams.copy()) == before


@pytest.mark.parametrize("span", [timedelta(), timedelta(seconds=1), timedelta(hours=5), timedelta(days=900)])
def test_progress_names_the_record_holders(span):
    points = [(START, "_old", 0.6), (START + span, scored.HOSTILE, 1.0)]
    assert {"_old", scored.HOSTILE, "Accuracy (%)"} <= set(
        texts(render_progress(points, ACCURACY, format="svg"))
    )


def test_progress_ties_each_name_to_its_own_point():
    records = [(START + timedelta(seconds=n), f"Net {n}", 0.9 + n / 10_000) for n in range(8)]
    canvas = Canvas(LIGHT)
    draw_progress(canvas, [(START - timedelta(days=9), "First", 0.5), *records], ACCURACY)
    canvas.finish("")
    (legend,) = canvas.figure.legends
    points = {line.get_marker(): line.get_ydata()[0] for line in canvas.axes.lines[2:]}
    named = zip(legend.get_texts(), legend.legend_handles, strict=True)
    assert {text.get_text(): points[handle.get_marker()] for text, handle in named} == pytest.approx(
        {name: 100 * value for _, name, value in records[-6:]}
    )
    assert not canvas.axes.texts


def test_progress_of_one_entry_is_drawn_and_has_its_data():
    points = [(START, "=Only", 0.9)]
    assert "=Only" in texts(render_progress(points, ACCURACY, format="svg"))
    assert rows(render_progress(points, ACCURACY, format="csv")) == [
        {"time": "2026-01-05T00:00:00+00:00", "method": "'=Only", "accuracy": "0.9"}
    ]
