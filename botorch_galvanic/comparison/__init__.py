"""One anode against several cathodes, from scans or from names, with no study and no torch."""

from botorch_galvanic.comparison.answers import CoupleAnswer
from botorch_galvanic.comparison.from_names import SeriesComparison, compare_metals
from botorch_galvanic.comparison.from_scans import Comparison, compare_cathodes

__all__ = ["Comparison", "CoupleAnswer", "SeriesComparison", "compare_cathodes", "compare_metals"]
