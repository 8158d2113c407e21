"""How strongly does the evidence favour one hypothesis over another, and which findings did it?"""

import lazy_loader

from bayesnet_odds.version import __version__ as __version__

# The public names are listed in __init__.pyi, where editors and type checkers find them too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
