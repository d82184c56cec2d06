"""What the notebooks stand on: published values, saving results, the verdicts, and running them all headless."""
