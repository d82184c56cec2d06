"""Self-organising maps, and the ways of comparing them. A position is a unit's (x, y); grid distance is Euclidean."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
