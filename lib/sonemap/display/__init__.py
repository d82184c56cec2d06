"""Figures and pages, drawn from arrays and tables. Nothing here knows of audio or the store."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
