from importlib.metadata import version

from botorch_galvanic.report.basis import basis_section
from botorch_galvanic.report.command import running
from botorch_galvanic.report.page import Section, render_page


def test_a_basis_names_the_version_the_command_and_each_file_once(tmp_path):
    (file := tmp_path / "scan.csv").write_bytes(b"abc")
    with running(["botorch-galvanic", "couple", "<my> scan.csv"]):
        basis = basis_section("f", files=[file, ("scan.csv", b"abc")], unchecked=["All.", "All."])
    page = render_page("Title", [basis]).split("<body>")[1]
    assert version("botorch_galvanic") in page and "couple &#39;&lt;my&gt; scan.csv&#39;" in page
    assert page.count("ba7816bf8f01cfea") == 1  # The published test vector for "abc".
    assert "Not checked:</p>\n<ul><li>All.</li>" in page and "Nothing on this page" in page
    assert "f, from Python" in basis_section("f").blocks[0].to_string()


def test_a_page_names_options_as_its_maker_gave_them_and_escapes_the_rest():
    sections = [Section("Advice", [["`next` with `measure=4` <b>says</b> which."]])]
    with running(["botorch-galvanic", "report", "joint"]):
        assert "<li><code>next</code> with --measure 4 &lt;b&gt;" in render_page("A", sections)
    assert "with <code>measure=4</code> &lt;b&gt;" in render_page("A", sections)
