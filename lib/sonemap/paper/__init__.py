"""What the notebooks stand on: published values, saving results, the verdicts, and running them all headless."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
