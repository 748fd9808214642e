import pytest

from botorch_galvanic import progress as module


@pytest.mark.parametrize(("quiet", "terminal"), [(0, True), (0, False), (60, True)])
def test_only_long_outer_work_is_drawn_and_only_on_a_terminal(quiet, terminal, monkeypatch, capsys):
    monkeypatch.setattr(module, "QUIET_SECONDS", quiet - 1)
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    with module.progress("Outer", 2) as outer, module.progress("Inner", 2) as inner:
        outer(1)
        inner(1)
    out, err = capsys.readouterr()
    assert ("Outer" in err) == (terminal and not quiet)
    assert "Inner" not in err and not out
