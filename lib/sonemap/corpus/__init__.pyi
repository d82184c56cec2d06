from . import somlib as somlib
