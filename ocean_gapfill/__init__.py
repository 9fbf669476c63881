"""Fill gaps in ocean buoy and mooring records."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi, where editors and type checkers see them. Each loads on first use, so
# that `ocean-gapfill --help` imports no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
