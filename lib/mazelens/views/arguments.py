"""Some drawings take their axes first and some second, so a mix-up gets a clear error."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from matplotlib.axes import Axes

from mazelens.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")


def on_axes(draw: Callable[P, R]) -> Callable[P, R]:
    """`draw`, which refuses anything but one of matplotlib's axes as its `ax`."""
    signature = inspect.signature(draw)
    needed = [
        name
        for name, parameter in signature.parameters.items()
        if parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD
    ]

    @wraps(draw)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if not isinstance(ax := signature.bind(*args, **kwargs).arguments["ax"], Axes):
            raise InputError(
                f"Write {draw.__name__}({', '.join(needed)}), where ax is one of matplotlib's "
                f"axes, not {type(ax).__name__}."
            )
        return draw(*args, **kwargs)

    return checked
