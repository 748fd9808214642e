import pandas as pd
import pytest

from botorch_galvanic.report.design import band_plot, design_plot, heat_map, log_axis
from botorch_galvanic.report.style import GREY


def test_a_design_plot_has_a_trace_for_each_group_with_the_start_in_grey():
    points = pd.DataFrame({"x": [1, 2, 3], "alloy": ["<i>", "b", "b"], "round": ["S", "<1>", "S"]})
    start, later = design_plot(points, "x", "alloy", "round").data
    assert (list(start.x), list(start.y), start.marker.color) == ([1, 3], ["&lt;i&gt;", "b"], GREY)
    assert (list(later.x), later.name) == ([2], "&lt;1&gt;")


def test_a_metal_keeps_its_colour_whatever_the_order_of_rows():
    grid = pd.DataFrame({"metal": ["zinc", "brass"], "x": 1, "low": 1, "predicted": 2, "high": 3})
    found = []
    for rows in (grid, grid[::-1]):
        lines = band_plot(rows, "x", "metal", "y").data[1::2]
        points = design_plot(rows, "x", "low", "metal", grey_first=False).data
        found.append({line.name: line.line.color for line in lines})
        found.append({trace.name: trace.marker.color for trace in points})
    assert len(set(found[0].values())) == 2
    assert found == [found[0]] * 4


def test_a_heat_map_puts_each_value_in_its_cell_whatever_the_order_of_rows():
    grid = pd.DataFrame([(x, y, x + y) for x in (100, 1, 10) for y in (2, 0)], columns=[*"xyz"])
    figure = heat_map(grid, "x", "y", "z", log=["x"], labels={"z": "<sum>"}, points=grid[:1])
    assert figure.data[0].z.tolist() == [[1, 10, 100], [3, 12, 102]]
    assert figure.data[0].colorbar.title.text == "&lt;sum&gt;"
    assert (figure.layout.xaxis.range, figure.layout.yaxis.range) == ((0, 2), (0, 2))
    assert list(figure.data[1].x) == [100]


@pytest.mark.parametrize(("low", "high"), [(7e-6, 5e-2), (0.3, 5.3), (25, 45)])
def test_a_log_axis_has_a_few_ticks_labelled_in_full(low, high):
    axis = log_axis(low, high)
    assert [float(text) for text in axis["ticktext"]] == pytest.approx(axis["tickvals"])
    assert 2 <= sum(low <= tick <= high for tick in axis["tickvals"]) <= 10
