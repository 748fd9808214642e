"""The currents of two metals under a film, given their polarization curves."""
