import numpy as np
import pandas as pd

from botorch_galvanic.report.accuracy import learning_curve, parity_plot


def test_a_learning_curve_has_a_line_for_each_error_and_keeps_labels_as_text():
    history = pd.DataFrame({"runs": [10, 20, 30], "a": [50, 5, 1], "b": [np.nan, 2, 3]})
    figure = learning_curve(history, errors={"a": "<b>A", "b": "B"}, unit="<mA>")
    assert [(line.name, list(line.y)[1:]) for line in figure.data] == [
        ("&lt;b&gt;A", [5, 1]),
        ("B", [2, 3]),
    ]
    assert figure.layout.yaxis.title.text == "Mean absolute error (&lt;mA&gt;)"
    assert figure.layout.yaxis.type == "log"


def test_an_error_of_zero_or_none_stays_visible():
    for errors in ([100.0, 0.0], [np.nan, np.nan]):
        figure = learning_curve(pd.DataFrame({"runs": [1, 2], "error": errors}))
        assert figure.layout.yaxis.type is None


def test_a_parity_plot_draws_the_diagonal_and_lopsided_intervals():
    diagonal, points = parity_plot([-1, 4], [0, 30], low=[-2, 29], high=[1, 35]).data
    assert list(diagonal.x) == list(diagonal.y) == [-1, 30]
    assert (list(points.error_y.arrayminus), list(points.error_y.array)) == ([2, 1], [1, 5])
    assert parity_plot([-1, 4], [0, 30]).layout.xaxis.type is None
    assert parity_plot([1, 4], [2, 30]).layout.xaxis.type == "log"
