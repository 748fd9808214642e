# %% [markdown]
# # From potentiostat files to a report
#
# A stainless steel fastener sits in an aluminium panel, under a film of brine. How fast does the
# aluminium corrode, at any temperature, chloride level, film thickness and size of cathode?
#
# Each temperature and chloride level needs a scan in the lab, so a *study* asks for few of those,
# and simulates many geometries on each scan. Every step below is also a command, shown beside it,
# and the study lives in a folder, so weeks may pass between two steps.
#
# We have no potentiostat here. A function writes Gamry files from the built-in couple's assumed
# kinetics, so **all data in this tutorial are synthetic**.

# %%
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import Cell, assumed_current, fit_cathode, synthetic_scans
from botorch_galvanic.io import read_polarization
from botorch_galvanic.study import Study

ROUNDS = 1 if os.environ.get("SMOKE_TEST") else 3
AREA_CM2 = 0.785

workspace = tempfile.TemporaryDirectory()
folder = Path(workspace.name)


def measure(metal, temperature, chloride, number):
    """Stand in for the lab: write a noisy scan in still brine, against SCE."""
    anode, cathode = synthetic_scans(temperature, chloride, seed=number)
    curve = anode if metal == "anode" else cathode
    points = zip(curve.potential, curve.current_density * AREA_CM2 * 1e-4, strict=True)
    path = folder / f"{metal}-{number}.DTA"
    path.write_text(
        f"EXPLAIN\nAREA\tQUANT\t{AREA_CM2}\tSample Area (cm^2)\n"
        "CURVE\tTABLE\n\tPt\tVf\tIm\n\t#\tV vs. Ref.\tA\n"
        + "".join(f"\t{n}\t{volts:.5E}\t{amps:.5E}\n" for n, (volts, amps) in enumerate(points))
    )
    return path


# %% [markdown]
# ## Start, and get a bench sheet
#
# `botorch-galvanic init joint` writes `study.toml`, with the inputs, their bounds, the couple and
# the cell. Its defaults suit us. `botorch-galvanic next joint` then says what to measure. With no
# data yet, it spreads four environments over the range.

# %%
study = Study.create(folder / "joint")
bench = study.next().environments
bench.iloc[:, :4]

# %% [markdown]
# ## Record the scans
#
# A bath never sits exactly at its setpoint. Record the temperature that you read, and the runs are
# planned for that one. One scan of the anode serves all environments.
#
#     botorch-galvanic record joint anode-0.DTA --environment all --metal anode
#     botorch-galvanic record joint cathode-1.DTA --environment 1 --metal cathode \
#         --set temperature=40.3


# %%
def measure_and_record(bench):
    messages = []
    for number, setpoint, chloride in bench.iloc[:, :3].itertuples(index=False):
        used = setpoint + 0.3
        scan = measure("cathode", used, chloride, number)
        messages += study.record_scans(
            scan, environment=number, metal="cathode", values={"temperature": used}
        )
    return messages


study.record_scans(measure("anode", 25, 1, 0), environment="all", metal="anode")
print("\n".join(measure_and_record(bench)))

# %% [markdown]
# ## Why a scan cannot be used as it is
#
# In a beaker, oxygen crosses about 0.8 mm of still brine to reach the steel. Under a film of 20 µm
# it arrives 40 times faster. So the study splits each scan into its reactions, and rescales the
# oxygen plateau to the film of each run.

# %%
temperature, chloride = bench.iloc[0, 1] + 0.3, bench.iloc[0, 2]
scan = read_polarization(folder / "cathode-1.DTA")
fit = fit_cathode(scan, Cell(), temperature, chloride)

plt.semilogx(abs(scan.current_density), scan.potential, ".", color="0.7", label="Scan")
for label, film in {"Fit": None, "200 µm film": 200e-6, "20 µm film": 20e-6}.items():
    curve = fit.curve(film)
    plt.semilogx(abs(curve.current_density), curve.potential, label=label)
plt.gca().set(xlabel="|Current density| (A/m²)", ylabel="Potential (V vs SCE)", xlim=(1e-4, 50))
plt.legend()
plt.show()

# %% [markdown]
# The plateau's height is known from theory within a small factor, which makes it a check on the
# entry. Here is a correction with the area in mm² by mistake. It is refused, and nothing changes.

# %%
try:
    study.record_scans(
        folder / "cathode-1.DTA", environment=1, metal="cathode", area_cm2=78.5, correct=True
    )
except ValueError as error:
    print(error)

# %% [markdown]
# ## Simulate, and go round again
#
# `next` now plans ten geometries in each environment, and `botorch-galvanic simulate joint` solves
# them. With COMSOL, you would load the sweep and curve files beside the run sheet instead, and
# `record` its table. From the second round on, the surrogate chooses where to measure.

# %%
for round_ in range(ROUNDS):
    if round_:
        measure_and_record(study.next().environments)
    study.next()
    print(*study.simulate())

# %% [markdown]
# ## The report
#
# `botorch-galvanic report joint` writes one page to open in a browser or send to a colleague. It
# also renews the assessment that `status` shows.

# %%
page = study.report()
print(f"{page.name}: {page.stat().st_size / 1e6:.1f} MB\n{study.status()}")

# %% [markdown]
# ## Predict for a site
#
# Outdoors one knows the humidity and the salt on the surface, and those fix the film. Damper air
# gives a thicker but weaker brine. Since our scans are synthetic, we can draw the truth as well.

# %%
site = pd.DataFrame({"humidity (%)": np.linspace(78, 98, 21)})
site = site.assign(**{"temperature": 30, "salt load (g/m2)": 10, "cathode_length (mm)": 100})
predicted = study.predict(site)
truth = assumed_current(30, predicted["chloride (mol/L)"], predicted["film_thickness (m)"], 0.1)

humidity, low, high = (predicted[c] for c in ("humidity (%)", "95% low (mA/m)", "95% high (mA/m)"))
plt.fill_between(humidity, low, high, alpha=0.25, label="95% interval")
plt.plot(humidity, predicted["predicted current (mA/m)"], label="Surrogate")
plt.plot(humidity, 1e3 * truth, "k--", label="Assumed kinetics")
plt.gca().set(xlabel="Relative humidity (%)", ylabel="Galvanic current (mA/m)")
plt.legend()
plt.show()

predicted[["humidity (%)", "mean rate over the anode (mm/year)", "extrapolation"]].iloc[::5]

# %%
workspace.cleanup()
