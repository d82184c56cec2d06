"""From a name or a folder to tracks and their features. `opening.open_corpus` is the way in."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
