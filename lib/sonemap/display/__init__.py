"""Figures and pages, drawn from arrays and tables. Nothing here knows of audio or the store."""
