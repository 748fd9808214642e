import pandas as pd

from botorch_galvanic.report.page import Section, render_page


def test_only_a_long_table_scrolls_and_it_says_so():
    short, long = (
        render_page("", [Section("", [pd.DataFrame({"run": range(n)})])]) for n in (13, 1200)
    )
    assert 'class="table long"' not in short
    assert "<p>1,200 rows; scroll within the table" in long and 'class="table long"' in long
