"""Benchmarks: ``make bench CORPUS=FOLDER``. Each ratio is measured beside its yardstick in the same run."""
