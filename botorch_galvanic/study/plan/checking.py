"""New measurements beside what the study predicts without them."""

from pathlib import Path

from botorch_galvanic.study.plan.assessment import fingerprint, keep_assessment
from botorch_galvanic.study.store.book import open_book


def check_measurements(folder: Path) -> list[str]:
    """Renew what `status` shows. The record is committed by now, and the fit holds nobody up."""
    with open_book(folder, write=False) as book:
        measured = {name for one in book.ledger.measurements_with("done") for name in one.results}
        if measured.isdisjoint(book.predictable):
            return []
        from botorch_galvanic.study.plan.learner import Learner  # It imports torch.

        learner, basis = Learner(book), fingerprint(book)
    assessment = learner.assess(advise=False)
    with open_book(folder, write=True) as book:
        keep_assessment(book, assessment, basis)
    return assessment.check_lines()
