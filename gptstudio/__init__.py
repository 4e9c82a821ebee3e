"""GPT Studio: write and run GPTScript tools.

Only the names in `__all__` are public. The packages below this one may change in any release.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
