# %% [markdown]
# # From scan files to a fastener and a yearly loss
#
# An aluminium panel will stand outdoors, by the sea. Should its fasteners be stainless steel,
# titanium or zinc-plated? How large may their heads be? How much aluminium is lost in a year?
#
# One scan of each metal gives a first ranking. A *study* then covers all weather with a few more
# scans. Every step is also a command, shown beside it. The study lives in a folder, so weeks may
# pass between two steps.
#
# We have no potentiostat here. A function writes Gamry files from assumed kinetics, so **all data
# in this tutorial are synthetic**, and say nothing about the real metals.

# %%
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from botorch_galvanic.comparison import compare_cathodes
from botorch_galvanic.corrosion import brine
from botorch_galvanic.study import Study

ROUNDS = 1 if os.environ.get("SMOKE_TEST") else 3
AREA_CM2 = 0.785

# In V against SCE: where oxygen reduction reaches 0.01 A/m², and where the metal dissolves.
KINETICS = {
    "aluminium": (-0.75, -0.76),
    "stainless": (-0.25, 0.4),
    "titanium": (-0.55, 1.0),
    "zinc": (-0.6, -1.0),
}

workspace = tempfile.TemporaryDirectory()
folder = Path(workspace.name)
random = np.random.default_rng(0)


def measure(metal, temperature, chloride, name):
    """Stand in for the lab: scan a new specimen in still brine, and write the file."""
    oxygen_onset, dissolution_onset = KINETICS[metal] + random.normal(0, 0.01, 2)
    volts = np.arange(-1.0, -0.6, 0.002) if metal == "aluminium" else np.arange(-1.3, 0, 0.002)
    activation = 0.01 * np.exp(0.04 * (temperature - 25)) * 10 ** ((oxygen_onset - volts) / 0.134)
    oxygen = 1 / (1 / activation + 1 / brine.limiting_current(temperature, chloride, 0.8e-3))
    hydrogen = 0.01 * 10 ** ((-1.0 - volts) / 0.148)
    density = 0.002 + 0.02 * 10 ** ((volts - dissolution_onset) / 0.04) - oxygen - hydrogen
    amperes = 1e-4 * AREA_CM2 * density * random.normal(1, 0.02, len(volts))
    points = np.c_[volts, amperes][density < 200]
    path = folder / f"{name}.DTA"
    path.write_text(
        f"EXPLAIN\nAREA\tQUANT\t{AREA_CM2}\tSample Area (cm^2)\n"
        "CURVE\tTABLE\n\tPt\tVf\tIm\n\t#\tV vs. Ref.\tA\n"
        + "".join(f"\t{n}\t{E:.5E}\t{A:.5E}\n" for n, (E, A) in enumerate(points))
    )
    return path


# %% [markdown]
# ## A first ranking
#
# We scan each metal once, at 25 °C in 0.6 M NaCl. The joint is a head of 4 mm radius in the panel,
# under a film of 50 µm.
#
#     botorch-galvanic couple aluminium.DTA stainless.DTA titanium.DTA zinc.DTA \
#         --set temperature=25 --set chloride=0.6 --set "film_thickness=50 um" \
#         --set shape=cathode-disk --set "cathode_length=4 mm"

# %%
aluminium, *fasteners = (measure(metal, 25, 0.6, metal) for metal in KINETICS)
joint = {"shape": "cathode-disk", "cathode_length": "4 mm", "film_thickness": "50 um"}
comparison = compare_cathodes(aluminium, fasteners, joint | {"temperature": 25, "chloride": 0.6})
print(comparison)

# %% [markdown]
# The zinc protects the panel, but only until it is used up. We want a joint that lasts, so the
# choice is between the other two.
#
# A scan cannot be used as it is. In a beaker, oxygen crosses about 0.8 mm of still brine to reach
# the metal, and under our film it arrives 16 times faster. So each scan is split into its
# reactions, and its oxygen reduction is carried over to the film. The page that the command writes
# shows that in its Evans diagram. Here it is for the stainless steel.

# %%
scan = comparison.cathodes[0].curves[0]
fit = comparison.answers[0].solution.cathode_fit

plt.semilogx(abs(scan.current_density), scan.potential, ".", color="0.7", label="Scan")
for label, film in {"Fit": None, "200 µm film": 200e-6, "50 µm film": 50e-6}.items():
    curve = fit.curve(film)
    plt.semilogx(abs(curve.current_density), curve.potential, label=label)
plt.gca().set(xlabel="|Current density| (A/m²)", ylabel="Potential (V vs SCE)", xlim=(1e-4, 50))
plt.legend()
plt.show()

# %% [markdown]
# ## A study of both, over all weather
#
# Outdoors the temperature changes, and the humidity sets how thick and how salty the film is. Each
# combination of metal, temperature and chloride is an *environment*, and needs a scan, so the study
# asks for few of those. In each it simulates many *geometries*: film thicknesses and sizes of the
# head.
#
# `init` writes the settings to `study.toml`. We move the bounds to those of our site and our
# fasteners, and `next` then says what to measure.
#
#     botorch-galvanic init joint --cathode stainless --cathode titanium --shape cathode-disk
#     botorch-galvanic expand joint temperature=0:30 chloride=0.5:5.4 \
#         "film_thickness=3 um:300 um" "cathode_length=1 mm:10 mm"
#     botorch-galvanic next joint

# %%
study = Study.create(folder / "joint", cathode=["stainless", "titanium"], shape="cathode-disk")
study.expand(
    {
        "temperature": (0, 30),
        "chloride": (0.5, 5.4),
        "film_thickness": ("3 um", "300 um"),
        "cathode_length": ("1 mm", "10 mm"),
    }
)
ENVIRONMENT = ["environment", "cathode", "temperature (°C)", "chloride (mol/L)"]
bench = study.next().environments[ENVIRONMENT]
bench

# %% [markdown]
# ## Record the scans
#
# A bath never sits exactly at its setpoint. Record the temperature that you read, and the runs are
# planned for that one. Our scan of the aluminium serves all environments.
#
#     botorch-galvanic record joint aluminium.DTA --environment all --metal anode \
#         --set temperature=25 --set chloride=0.6
#     botorch-galvanic record joint cathode-1.DTA --environment 1 --metal cathode \
#         --set temperature=20.3


# %%
def measure_and_record(bench):
    messages = []
    for number, metal, setpoint, chloride in bench.itertuples(index=False):
        used = setpoint + 0.3
        scan = measure(metal, used, chloride, f"cathode-{number}")
        messages += study.record_scans(
            scan, environment=number, metal="cathode", values={"temperature": used}
        )
    return messages


measured_in = {"temperature": 25, "chloride": 0.6}
study.record_scans(aluminium, environment="all", metal="anode", values=measured_in)
print("\n".join(measure_and_record(bench)[:4]))

# %% [markdown]
# ## Simulate, and go round again
#
# `next` now plans ten geometries in each environment, and `botorch-galvanic simulate joint` solves
# them. With COMSOL, you would load the sweep and curve files beside the run sheet instead, and
# `record` its table. From the second round on, the study chooses where a scan teaches it most.
#
# `botorch-galvanic report joint` writes one page to open in a browser or send to a colleague. It
# also updates the estimated error that `status` shows.

# %%
for round_ in range(ROUNDS):
    if round_:
        measure_and_record(study.next().environments[ENVIRONMENT])
    study.next()
    study.simulate()

study.report()
print(study.status())

# %% [markdown]
# ## Which fastener?
#
# Outdoors one knows the humidity and the salt on the surface, and those fix the film. Our table has
# no column for the metal, so `botorch-galvanic predict joint site.csv` answers for both.

# %%
site = pd.DataFrame({"humidity (%)": np.linspace(76, 98, 23)})
site = site.assign(**{"temperature": 15, "salt load (g/m2)": 2, "cathode_length (mm)": 4})

for metal, rows in study.predict(site).groupby("cathode"):
    low, high = (rows[f"junction_rate 95% {end} (mm/year)"] for end in ("low", "high"))
    plt.fill_between(rows["humidity (%)"], low, high, alpha=0.25)
    plt.semilogy(rows["humidity (%)"], rows["predicted junction_rate (mm/year)"], label=metal)
plt.gca().set(xlabel="Relative humidity (%)", ylabel="Rate at the junction while wet (mm/year)")
plt.legend()
plt.show()

# %% [markdown]
# The aluminium corrodes more slowly beside titanium, at every humidity.
#
# ## How large may the head be?
#
# Suppose that the aluminium around the head may lose 0.03 mm a year on average while it is wet.
#
#     botorch-galvanic size joint cathode_length --limit 0.03 --output mean_rate \
#         --set cathode=titanium --set temperature=15 --set humidity=90 --set "salt load=2"

# %%
damp = {"cathode": "titanium", "temperature": 15, "humidity": 90, "salt load": 2}
print(study.size("cathode_length", 0.03, damp, output="mean_rate"))

# %% [markdown]
# ## How much is lost in a year?
#
# The panel is not always wet. `exposure` adds up the loss hour by hour, from a TMY3 or EPW file or
# your own log. We make up a year of coastal weather.
#
#     botorch-galvanic exposure joint weather.csv --set "salt load=2" --set cathode=titanium \
#         --set "cathode_length=4 mm"

# %%
hour = np.arange(8760)
day, season = np.sin(2 * np.pi * hour / 24), -np.cos(2 * np.pi * hour / 8760)
weather = pd.DataFrame(
    {
        "hour": hour,
        "temperature": (11 + 8 * season + 3 * day + random.normal(0, 2, 8760)).round(1),
        "humidity": (77 - 10 * day + random.normal(0, 9, 8760)).clip(20, 100).round(),
    }
)

losses = {
    metal: study.exposure(weather, {"salt load": 2, "cathode": metal, "cathode_length": "4 mm"})
    for metal in ("stainless", "titanium")
}
print(losses["titanium"])

# %%
for metal, loss in losses.items():
    reach = [[1e3 * (loss.loss_mm - loss.low)], [1e3 * (loss.high - loss.loss_mm)]]
    plt.barh(metal, 1e3 * loss.loss_mm, xerr=reach, capsize=4)
plt.gca().set(xlabel="Aluminium lost in the year, averaged over 10 mm around the head (µm)")
plt.gcf().set_size_inches(6.4, 2)
plt.show()

# %%
workspace.cleanup()
