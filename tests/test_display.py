"""The plotting functions, called as from a user's notebook: plain labels, and matplotlib's own defaults."""

import itertools
from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch
from matplotlib.text import Text
from scipy.spatial.distance import pdist

from sonemap.display import charts, colours
from sonemap.display.charts import plot_estimates
from sonemap.display.maps import label_key, plot_map, plot_unit_values, stability
from sonemap.display.shifts import plot_cluster_shifts, plot_data_shifts
from sonemap.display.sound import plot_spectrogram
from sonemap.errors import SonemapError
from sonemap.maps.shifts import cluster_shifts
from sonemap.maps.som import train_som
from sonemap.paper.map_chance import chance_distance
from sonemap.paper.map_choices import seed_of

RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(300, 4))
SOURCE = train_som(VECTORS, (9, 6))
TARGET = train_som(VECTORS + RNG.normal(scale=0.3, size=VECTORS.shape), (8, 7), seed=1)
GENRES = [f"Progressive psychedelic folk rock {number}" for number in range(10)]
LABELS = [[*GENRES, None][track % 11] for track in range(300)]
SPECTROGRAM = RNG.lognormal(-3, 2, (200, 53))
TABLE = pd.DataFrame(
    {
        "set": ["RP", "RP", "SSD", "SSD", "mine"],
        "split": ["random", "artist", "artist", "random", "artist"],
        "accuracy": [60.0, 50.0, 55.0, 70.0, 68.0],
        "ci_low": [58.0, 41.0, np.nan, 69.0, 60.0],
        "ci_high": [65.0, 52.0, np.nan, 77.0, 71.0],
    }
)


@pytest.fixture(autouse=True)
def default_settings():
    with mpl.rc_context():
        mpl.rcdefaults()
        plt.switch_backend("agg")
        yield
        plt.close("all")


def column(rows=1, columns=1, height=3.4):
    return Figure(figsize=(3.4, height), layout="constrained").subplots(rows, columns)


def arrows(ax):
    return ax.figure.findobj(ConnectionPatch)


def legend_labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def estimates(table=TABLE, **options):
    return plot_estimates(table, **{"value": "accuracy", "rows": "set", "groups": "split", **options})


def long_estimates():
    table = pd.DataFrame(itertools.product(GENRES[:8], GENRES[8:]), columns=["set", "split"])
    return estimates(table.assign(accuracy=range(16), ci_low=0, ci_high=20), ax=column(), chance=5)


COLUMN_FIGURES = {
    "map": lambda: plot_map(SOURCE, LABELS, ax=column(), title="Rhythm Patterns"),
    "values": lambda: plot_unit_values(SOURCE.hits, ax=column(height=3), title="Hits", label=" ".join(GENRES[:2])),
    "shifts beside": lambda: plot_data_shifts(SOURCE, TARGET, LABELS, axes=column(1, 2, 4))[0],
    "shifts stacked": lambda: plot_data_shifts(SOURCE, TARGET, LABELS, axes=column(2, 1, 6))[0],
    "clusters beside": lambda: plot_cluster_shifts(SOURCE, TARGET, axes=column(1, 2, 2.3))[0],
    "clusters stacked": lambda: plot_cluster_shifts(SOURCE, TARGET, axes=column(2, 1, 5))[0],
    "spectrogram": lambda: plot_spectrogram(SPECTROGRAM, ax=column(height=2.2), title="80 dB SPL"),
    "estimates": long_estimates,
}


@pytest.mark.parametrize("name", COLUMN_FIGURES)
def test_everything_lies_inside_a_column(name):
    ax = COLUMN_FIGURES[name]()
    figure = ax.figure
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert drawn.x0 >= 0 and drawn.x1 <= 3.4 and drawn.y0 >= 0 and drawn.y1 <= figure.get_figheight()
    assert ax.bbox.width / figure.dpi > 1.4
    for legend, axes in itertools.product(figure.legends, figure.axes):
        assert not legend.get_window_extent().overlaps(axes.get_tightbbox())


def test_each_panel_of_a_larger_figure_keeps_its_own_legend():
    figure = Figure(figsize=(7, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot_map(SOURCE, LABELS, ax=left)
    estimates(ax=right)
    figure.draw_without_rendering()
    first, second = left.get_legend().get_window_extent(), right.get_legend().get_window_extent()
    assert not first.overlaps(second) and first.y0 >= 0 and second.y0 >= 0
    assert second.y1 <= right.xaxis.label.get_window_extent().y0


def test_without_axes_the_figure_is_pyplots_and_no_setting_changes():
    before = dict(mpl.rcParams)
    axes = [
        plot_map(SOURCE),
        plot_unit_values(SOURCE.hits),
        plot_data_shifts(SOURCE, TARGET)[0],
        plot_cluster_shifts(SOURCE, TARGET)[1],
        plot_spectrogram(SPECTROGRAM),
        estimates(),
    ]
    assert [ax.figure.number for ax in axes] == plt.get_fignums()
    assert dict(mpl.rcParams) == before


def test_pie_area_is_proportional_to_the_count():
    areas = np.zeros(SOURCE.shape)
    for wedge in plot_map(SOURCE, LABELS).collections[-1].get_paths():
        x, y = wedge.vertices.T
        areas[round(x[0]), round(y[0])] += abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    np.testing.assert_allclose(areas / areas.max(), SOURCE.hits / SOURCE.hits.max(), rtol=0.01)


@pytest.mark.parametrize("container", [list, lambda labels: np.array(labels, object), pd.Series])
def test_missing_labels_are_one_class(container):
    ax = plot_map(SOURCE, container(["rock", 0, None, np.nan, "", pd.NA] * 50))
    assert legend_labels(ax.figure) == ["0", "rock", "no label"]


def test_unit_values_are_drawn_with_x_across_and_cover_negative_values():
    values = np.array([[-2.0, 1, 3], [0, np.nan, 5]])
    (image,) = plot_unit_values(values).images
    np.testing.assert_array_equal(image.get_array().filled(np.nan), values.T)
    assert image.get_clim() == (-2, 5)


@pytest.mark.parametrize("units", [[(0, 0), (8, 2)], [], "all"])
def test_arrows_join_exactly_the_chosen_units_to_their_tracks(units):
    moves = {(tuple(here), tuple(there)) for here, there in zip(SOURCE.positions, TARGET.positions, strict=True)}
    expected = [move for move in moves if units == "all" or move[0] in units]
    ax, _ = plot_data_shifts(SOURCE, TARGET, units=units)
    assert sorted((arrow.xy1, arrow.xy2) for arrow in arrows(ax)) == sorted(expected)


def test_by_default_three_units_get_arrows_and_one_has_the_most_stable_tracks():
    kinds = np.where(SOURCE.units == SOURCE.units[0], "stable", "outlier")
    starts = {arrow.xy1 for arrow in arrows(plot_data_shifts(SOURCE, TARGET, kinds=kinds)[0])}
    assert len(starts) == 3 and tuple(SOURCE.positions[0]) in starts


def test_the_legend_gives_the_widest_arrows_count():
    ax, _ = plot_data_shifts(SOURCE, SOURCE, units="all")
    assert legend_labels(ax.figure)[-1] == f"{SOURCE.hits.max()} tracks"
    assert ax.figure.legends[0].legend_handles[-1].get_linewidth() == arrows(ax)[0].get_linewidth()


def test_arrows_along_one_row_bow_apart():
    source = replace(SOURCE, positions=np.zeros((6, 2), int))
    target = replace(TARGET, positions=np.array([(x, 0) for x in range(6)]))
    drawn = sorted(arrows(plot_data_shifts(source, target)[0]), key=lambda arrow: arrow.xy2)
    assert (np.diff([abs(arrow.get_connectionstyle().rad) for arrow in drawn]) > 0.02).all()


def test_the_least_stable_units_are_boxed_on_the_genres_and_on_every_view():
    values = np.arange(54.0).reshape(SOURCE.shape)
    figure = stability({"RP": SOURCE}, {"RP": {"a": values, "b": values}}, label_key(LABELS, 300), chance=4)
    for ax in figure.axes[:3]:
        assert {tuple(box.get_center()) for box in ax.patches if box.get_width() == 1} == {(8, y) for y in range(6)}


def test_the_distance_marked_as_chance_is_that_between_any_two_tracks():
    assert chance_distance(SOURCE) == pytest.approx(pdist(SOURCE.positions).mean())


def test_no_two_sets_maps_share_a_seed(emotify):
    names = [*emotify.sets, "ssd+rh"]
    assert len({seed_of(name, emotify, 0) for name in names}) == len(names)


def test_cluster_arrows_join_partners():
    shifts = cluster_shifts(SOURCE, TARGET, 4)
    source, target = shifts.source_clusters.reshape(SOURCE.shape), shifts.target_clusters.reshape(TARGET.shape)
    ax, _ = plot_cluster_shifts(SOURCE, TARGET, n_clusters=4)
    assert sorted((source[a.xy1], target[a.xy2]) for a in arrows(ax)) == list(enumerate(shifts.partners))


def test_shifts_do_not_take_the_genres_colours():
    drawn = arrows(plot_data_shifts(SOURCE, TARGET, LABELS)[0]) + arrows(plot_cluster_shifts(SOURCE, TARGET)[0])
    genres = {to_hex(colour) for colour in (*colours.PALETTE, colours.GREY, colours.PALE)}
    assert genres.isdisjoint(to_hex(arrow.get_edgecolor()) for arrow in drawn)


@pytest.mark.parametrize("text", [r"$\nope{$", "_hidden", "A$AP & Ke$ha"])
def test_labels_appear_as_typed(text):
    table = TABLE.replace({"RP": text, "artist": text}).rename(columns={"accuracy": text})
    counts = {
        plot_map(SOURCE, [text] * 300, title=text): 2,
        plot_unit_values(SOURCE.hits, title=text, label=text): 2,
        plot_data_shifts(SOURCE, TARGET, [text] * 300, titles=(text, text))[0]: 3,
        plot_cluster_shifts(SOURCE, TARGET, titles=(text, text), axes=column(2, 1, 5))[0]: 2,
        plot_spectrogram(SPECTROGRAM, title=text): 1,
        estimates(table, value=text): 3,
    }
    for ax, count in counts.items():
        ax.figure.draw_without_rendering()
        shown = [found for found in ax.figure.findobj(Text) if found.get_text() == text and found.get_visible()]
        assert len(shown) == count and not any(found.get_parse_math() for found in shown)


def drawn_points(ax):
    """Return the height, colour and marker of the point at each value."""
    return {x: (y, line.get_color(), line.get_marker()) for line in ax.lines for x, y in line.get_xydata() if x > 0}


def test_points_and_intervals_are_the_tables():
    ax = estimates()
    points = drawn_points(ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert {x: names[round(y)] for x, (y, _, _) in points.items()} == dict(zip(TABLE.accuracy, TABLE.set, strict=True))
    intervals = [(start[0], end[0], start[1]) for start, end in ax.collections[0].get_segments()]
    assert intervals == [(row.ci_low, row.ci_high, points[row.accuracy][0]) for row in TABLE.dropna().itertuples()]


def test_a_missing_estimate_keeps_its_row():
    ax = estimates(TABLE.assign(accuracy=np.nan, ci_low=np.nan))
    assert not drawn_points(ax) and len(ax.get_yticks()) == 3


def test_panels_that_share_a_legend_share_colours_and_markers():
    table = TABLE.assign(panel=["a", "a", "b", "b", "b"])
    figure = charts.dot_panels(table, "accuracy", "set", "split", "panel", {"a": "a", "b": "b"}, "Accuracy")
    left, right = map(drawn_points, figure.axes)
    assert left[60][1:] == right[70][1:] != left[50][1:] == right[55][1:]


def test_boxes_show_the_percentiles_and_mean_of_the_whole_sample():
    sample = np.random.default_rng(1).lognormal(size=2_000_000)
    ax = column()
    charts.boxes(ax, {"40": sample})
    heights = np.unique(np.concatenate([line.get_ydata() for line in ax.lines]))
    np.testing.assert_allclose(heights, sorted([*np.percentile(sample, [5, 25, 50, 75, 95]), sample.mean()]))


@pytest.mark.parametrize("origin", ["upper", "lower"])
def test_a_grid_labels_its_cells(origin):
    ax = column()
    charts.grid(ax, pd.DataFrame([[1, 2], [3, 4]], ["a", "b"], ["c", "d"]), label="Per cent", origin=origin)
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells[ax.get_xticks()[0], ax.get_yticks()[1]] == "3"
    assert ax.yaxis_inverted() == (origin == "upper")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plot_map(VECTORS), "need a Map"),
        (lambda: plot_map(SOURCE, LABELS[1:]), "299 labels for a map of 300"),
        (lambda: plot_map(SOURCE, "genre"), "must be a sequence"),
        (lambda: plot_map(SOURCE, VECTORS), "one value"),
        (lambda: plot_map(SOURCE, max_count=1), "fullest unit"),
        (lambda: plot_map(SOURCE, ax=column(2)), "one matplotlib Axes"),
        (lambda: plot_unit_values(np.ones(5)), "width, height"),
        (lambda: plot_unit_values(SOURCE.hits, vmax=-1), "above vmin"),
        (lambda: plot_data_shifts(SOURCE, TARGET, units=[(9, 0)]), r"\(9, 0\) is off the source map"),
        (lambda: plot_data_shifts(SOURCE, TARGET, units=[(0, -1)]), "off the source map"),
        (lambda: plot_data_shifts(SOURCE, TARGET, units=(1, 2)), "list of"),
        (lambda: plot_data_shifts(SOURCE, TARGET, kinds=["stable"]), "each of 300"),
        (lambda: plot_data_shifts(SOURCE, TARGET, kinds=["odd"] * 300), "'odd' is not a kind"),
        (lambda: plot_data_shifts(SOURCE, train_som(VECTORS[:50])), "same items"),
        (lambda: plot_data_shifts(SOURCE, TARGET, axes=column()), "two axes"),
        (lambda: plot_data_shifts(SOURCE, TARGET, axes=[column(), column()]), "one figure"),
        (lambda: plot_cluster_shifts(SOURCE, TARGET, axes=column(3)), "got 3"),
        (lambda: plot_cluster_shifts(SOURCE, TARGET, titles="RP"), "two titles"),
        (lambda: plot_cluster_shifts(SOURCE, TARGET, n_clusters=99), "cannot be cut"),
        (lambda: plot_spectrogram(SPECTROGRAM.T), "n_frames, 53"),
        (lambda: plot_spectrogram(SPECTROGRAM * np.nan), "finite"),
        (lambda: estimates(value="score"), "no column 'score'"),
        (lambda: estimates(value="split"), "must hold numbers"),
        (lambda: estimates(groups=None), "'RP' has several"),
        (lambda: estimates(TABLE[:0]), "no estimates"),
    ],
)
def test_wrong_input_is_named_and_leaves_no_figure(call, cause):
    with pytest.raises(SonemapError, match=cause):
        call()
    assert not plt.get_fignums()
