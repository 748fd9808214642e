# %% [markdown]
# # From two names to a signed-off size
#
# An aluminium panel will stand by the sea for ten years, and may lose 0.5 mm beside its fasteners.
# Should they be stainless steel or titanium, and how large may their heads be?
#
# We start from the names of the metals, go on to scans and a study of the site, check the study
# against real couples, and end with a size and a page to sign. Every step is also a command, shown
# beside it.
#
# We have no lab here. Two functions stand in for it, with assumed kinetics, and we make up the
# weather. So **all data in this tutorial are synthetic**, and say nothing about the real metals.

# %%
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from botorch_galvanic.comparison import compare_cathodes, compare_metals
from botorch_galvanic.corrosion import PolarizationCurve, brine, solve_couple
from botorch_galvanic.study import Study

ROUNDS = 1 if os.environ.get("SMOKE_TEST") else 3
AREA_CM2 = 0.785

# In V against SCE: where oxygen reduction reaches 0.01 A/m², and where the metal dissolves.
KINETICS = {"aluminium": (-0.75, -0.76), "stainless": (-0.25, 0.4), "titanium": (-0.45, 1.0)}

workspace = tempfile.TemporaryDirectory()
folder = Path(workspace.name)
random = np.random.default_rng(0)


def specimen(metal, temperature, chloride, layer):
    """The curve of a new specimen, where oxygen crosses a layer of that thickness."""
    oxygen_onset, dissolution_onset = KINETICS[metal] + random.normal(0, 0.01, 2)
    volts = np.arange(-1.0, -0.6, 0.002) if metal == "aluminium" else np.arange(-1.3, 0, 0.002)
    activation = 0.01 * np.exp(0.04 * (temperature - 25)) * 10 ** ((oxygen_onset - volts) / 0.134)
    oxygen = 1 / (1 / activation + 1 / brine.limiting_current(temperature, chloride, layer))
    hydrogen = 0.01 * 10 ** ((-1.0 - volts) / 0.148)
    dissolution = 0.002 + 0.02 * 10 ** ((volts - dissolution_onset) / 0.04)
    return PolarizationCurve(volts, dissolution - oxygen - hydrogen)


def scan(metal, temperature, chloride, name):
    """Stand in for the potentiostat: scan in still brine, and write a Gamry file."""
    curve = specimen(metal, temperature, chloride, layer=0.8e-3)
    noise = random.normal(1, 0.02, len(curve.potential))
    points = zip(curve.potential, 1e-4 * AREA_CM2 * curve.current_density * noise, strict=True)
    path = folder / f"{name}.DTA"
    path.write_text(
        f"EXPLAIN\nAREA\tQUANT\t{AREA_CM2}\tSample Area (cm^2)\n"
        "CURVE\tTABLE\n\tPt\tVf\tIm\n\t#\tV vs. Ref.\tA\n"
        + "".join(f"\t{n}\t{E:.5E}\t{A:.5E}\n" for n, (E, A) in enumerate(points))
    )
    return path


def ammeter(metal, temperature, chloride, film, radius):
    """Stand in for a real couple, which passes 40% more than its scans suggest. In mA."""
    metals = (specimen(name, temperature, chloride, film) for name in ("aluminium", metal))
    conductivity = brine.conductivity(temperature, chloride)
    couple = solve_couple(*metals, conductivity, film, 0.01, radius, shape="cathode-disk")
    return 1e3 * 1.4 * float(couple.current) * random.normal(1, 0.05)


# %% [markdown]
# ## From the names
#
# The joint is a head of 4 mm radius in the panel, under a film of 50 µm. The names alone say which
# metal corrodes, and give the most that it could lose.
#
#     botorch-galvanic couple aluminium stainless titanium \
#         --set temperature=25 --set chloride=0.6 --set "film_thickness=50 um" \
#         --set shape=cathode-disk --set "cathode_length=4 mm"

# %%
brine_of_scans = {"temperature": 25, "chloride": 0.6}
joint = {"shape": "cathode-disk", "cathode_length": "4 mm", "film_thickness": "50 um"}
print(compare_metals("aluminium", ["stainless", "titanium"], joint | brine_of_scans))

# %% [markdown]
# ## From one scan of each metal
#
# That bound cannot tell the fasteners apart, and says nothing of the depth beside them. Scans can.
# The command is the same, with files in place of the names.

# %%
aluminium, *fasteners = (scan(metal, 25, 0.6, metal) for metal in KINETICS)
print(compare_cathodes(aluminium, fasteners, joint | brine_of_scans))

# %% [markdown]
# ## A study of the site
#
# Those rates hold for one film, while it lasts. Outdoors the humidity sets how much brine there is,
# and how salty. So we start a study from a year of weather, as a TMY3 or EPW file or a log, and
# the salt on the surface. The study's bounds then cover the site, and it plans for the loss there.
#
#     botorch-galvanic init joint --cathode stainless --cathode titanium --shape cathode-disk \
#         --weather coast.csv --set "salt load=0.2"
#     botorch-galvanic expand joint "cathode_length=1 mm:10 mm"
#     botorch-galvanic next joint

# %%
hour = np.arange(8760)
day, season = np.sin(2 * np.pi * hour / 24), -np.cos(2 * np.pi * hour / 8760)
weather = {
    "time (h)": hour,
    "temperature (°C)": (11 + 8 * season + 3 * day + random.normal(0, 2, 8760)).round(1),
    "humidity (%)": (77 - 10 * day + random.normal(0, 9, 8760)).clip(20, 100).round(),
}
pd.DataFrame(weather).to_csv(folder / "coast.csv", index=False)

study = Study.create(
    folder / "joint",
    cathode=["stainless", "titanium"],
    shape="cathode-disk",
    weather=folder / "coast.csv",
    values={"salt load": 0.2},
)
study.expand({"cathode_length": ("1 mm", "10 mm")})
ENVIRONMENT = ["cathode", "temperature (°C)", "chloride (mol/L)"]
study.next().environments[["environment", *ENVIRONMENT]]

# %% [markdown]
# Each row is an *environment*, in which we scan both metals. `next` then plans ten *geometries* in
# each, and `simulate` solves them. With COMSOL, you would `record` its table instead. The study
# lives in a folder, so weeks may pass between steps.
#
#     botorch-galvanic record joint anode-1.DTA --environment 1 --metal anode
#     botorch-galvanic record joint cathode-1.DTA --environment 1 --metal cathode
#     botorch-galvanic next joint
#     botorch-galvanic simulate joint

# %%
for _ in range(ROUNDS):
    bench = study.next().environments[["environment", *ENVIRONMENT]]
    for number, fastener, temperature, chloride in bench.to_numpy():
        for role, metal in {"anode": "aluminium", "cathode": fastener}.items():
            file = scan(metal, temperature, chloride, f"{role}-{number}")
            study.record_scans(file, environment=number, metal=role)
    study.next()
    study.simulate()

# %% [markdown]
# ## The loss in a year
#
#     botorch-galvanic exposure joint --set "cathode_length=4 mm"

# %%
print(study.exposure(values={"cathode_length": "4 mm"}))

# %% [markdown]
# ## Check it against real couples
#
# All scans may share an error that no further scan reveals. The study names the couples that are
# most worth measuring with an ammeter, and their currents then correct every answer.
#
#     botorch-galvanic next joint --measure 4
#     botorch-galvanic record joint measured.csv --measured
#     botorch-galvanic report joint
#     botorch-galvanic status joint

# %%
COUPLE = [*ENVIRONMENT, "film_thickness (m)", "cathode_length (m)"]
sheet = study.next(measure=4).measurements
sheet["current (mA)"] = [ammeter(*couple) for couple in sheet[COUPLE].to_numpy()]
study.record(sheet, measured=True)
study.report()
print(study.status())

# %% [markdown]
# ## The size
#
# The trench beside a head widens as it deepens, so a deep one grows more slowly. The bands are 95%
# intervals. They hold the doubt about how a little brine lies in drops, which no scan removes.

# %%
years = [1, 2, 4, 7, 10, 15]
for metal in ("stainless", "titanium"):
    head = {"cathode": metal, "cathode_length": "4 mm"}
    losses = [study.exposure(values=head, years=life) for life in years]
    low, high = np.transpose([(loss.junction_low, loss.junction_high) for loss in losses])
    plt.fill_between(years, low, high, alpha=0.2)
    plt.plot(years, [loss.junction_loss_mm for loss in losses], label=metal)
plt.axhline(0.5, color="black", linestyle="--", label="limit")
plt.gca().set(xlabel="Years", ylabel="Depth beside a head of 4 mm radius (mm)", ylim=0)
plt.legend()
plt.show()

# %% [markdown]
# `size` finds the heads that keep to the limit with 95% confidence.
#
#     botorch-galvanic size joint cathode_length --limit "0.5 mm" --years 10

# %%
print(study.size("cathode_length", "0.5 mm", years=10))

# %% [markdown]
# ## The page to sign
#
# So the fasteners are titanium, with heads up to the radius above.
#
# `report` wrote `joint/report.html`, one page that opens without a network. It starts with the
# yearly loss at the site, and sets the measurements beside their predictions. It ends with its
# basis: the version, the files, the constants, and what has and has not been checked.

# %%
workspace.cleanup()
