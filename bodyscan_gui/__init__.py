"""BodyScan: a 3D body, tape measures and body composition from photos.

The public names are listed in `__init__.pyi` and explained in docs/python-api.md. Each is imported at its first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
