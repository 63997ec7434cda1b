"""Lets a package import each of its modules on first use, so that serving never pays for NumPy or Alembic."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from itemcf_db.limits import explaining_limits, refuse_too_little_address_space


def submodules(package: str, *, are_large: bool = False) -> Callable[[str], ModuleType]:
    """The package's `__getattr__` (PEP 562)."""

    def load(name: str) -> ModuleType:
        if find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if are_large:
            refuse_too_little_address_space()
        with explaining_limits("Loading the libraries"):
            return import_module(f"{package}.{name}")

    return load
