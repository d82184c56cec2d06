"""Two papers on music similarity, reproduced, tested and run on your own music.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so ``import sonemap`` is instant.
"""

import lazy_loader

__version__ = "1.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
