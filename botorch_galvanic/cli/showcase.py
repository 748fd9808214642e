"""The commands that need no study: `demo` and `map`."""

from pathlib import Path
from typing import Annotated

import typer

from botorch_galvanic.cli.options import Decimal, Sheet, Text, Texts, given, option, repeatable
from botorch_galvanic.cli.printing import say

Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Out = Annotated[Path, typer.Option(help="The folder to write to.", metavar="DIR")]
Rounds = Annotated[int, typer.Option(help="How many rounds to play.")]
Thresholds = tuple[float, float] | None


def demo(out: Out = Path("galvanic-demo"), seed: Seed = 0, rounds: Rounds = 3) -> None:
    """Play a campaign on the built-in couple's assumed kinetics."""
    from botorch_galvanic.demo.campaign import run_demo

    say([run_demo(out, seed=seed, rounds=rounds)])


def regime_map(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A table of tribocorrosion tests.")],
    x: Annotated[str, option("--x", "The condition on the horizontal axis.", "COLUMN")],
    y: Annotated[str, option("--y", "The condition on the vertical axis.", "COLUMN")],
    out: Out = Path("maps"),
    wear: Annotated[str, typer.Option(help="The loss by wear.", metavar="COLUMN")] = "Kw",
    corrosion: Annotated[str, typer.Option(help="The loss by corrosion.", metavar="COLUMN")] = "Kc",
    conditions: Annotated[Texts, repeatable("--condition", "A further condition", "COLUMN")] = None,
    log: Annotated[Texts, repeatable("--log", "A condition on a log scale", "COLUMN")] = None,
    total: Annotated[Text, option("--total", "The total loss.", "COLUMN")] = None,
    pure_wear: Annotated[Text, option("--pure-wear", "Wear without corrosion.", "COLUMN")] = None,
    pure_corrosion: Annotated[
        Text, option("--pure-corrosion", "Corrosion without wear.", "COLUMN")
    ] = None,
    charge: Annotated[Text, option("--charge", "The charge passed.", "COLUMN")] = None,
    equivalent_weight: Annotated[
        float | None, option("--equivalent-weight", "In g/mol, to turn charge into loss.")
    ] = None,
    density: Annotated[
        float | None, option("--density", "In g/cm³, to set volumes against charge or mass.")
    ] = None,
    confirm: Annotated[
        list[int] | None, repeatable("--confirm", "A test that is no slip", "ROW")
    ] = None,
    wastage: Annotated[Thresholds, option("--wastage", "Two thresholds.", "LOW HIGH")] = None,
    synergy: Annotated[Thresholds, option("--synergy", "Two thresholds.", "LOW HIGH")] = None,
    suggest: Annotated[int, typer.Option(help="How many tests to suggest.")] = 4,
    clusters: Annotated[int | None, option("--clusters", "Default: the best number.")] = None,
    kernel: Annotated[Text, option("--kernel", "linear, poly, rbf or sigmoid.", "NAME")] = None,
    seed: Seed = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
) -> None:
    """Map wear-corrosion regimes, and suggest the next tests."""
    arguments = given(locals())
    from botorch_galvanic.io.files import Source

    Source.read(path).check_lines()  # Before the seconds that the models take to import.
    from botorch_galvanic.tribocorrosion import map_file

    say([map_file(**arguments).summary.replace("`conditions=`", "`condition=`")])
