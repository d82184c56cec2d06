"""The Moore-Glasberg loudness model, in three forms that share the `ear`, `excitation` and `specific` stages.

Frequencies are in Hz. Power is mean-square pressure over (20 µPa)², so a tone at L dB SPL has power 10^(L/10), and
excitation has the same unit. Notebook 02 explains the model, and `plain` spells out its equations.
"""

THRESHOLD = 0.0054  # sone per Cam: the specific loudness at the threshold of hearing, from 500 Hz up
