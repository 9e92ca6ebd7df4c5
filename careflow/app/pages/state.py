"""What one browser tab has chosen. It is held in the URL, and follows the tab from page to page."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st


def memory() -> dict[str, Any]:
    """What the tab knows about the study that is open."""
    return st.session_state.setdefault("memory", {})


def forget() -> None:
    """Another study is open, or this one has changed."""
    memory().clear()
    study = st.query_params.get("study")
    st.query_params.from_dict({"study": study} if study else {})


def choose(key: str, value: Any) -> None:
    memory()[key] = value
    _publish(key, value)


def held(key: str, default: Any, parse: Callable[[str], Any], optional: bool = False) -> dict[str, Any]:
    """Keywords for a widget whose value is the URL's, or else the tab's last. `parse` refuses with a ValueError.

    The default counts only once, so what another tab stores later does not move this one.
    """
    last = st.query_params.get(key) or memory().get(key, default)
    try:
        value = parse(str(last)) if last is not None else None if optional else default
    except ValueError:
        value = default
    memory()[key] = st.session_state[f"{key} widget"] = value
    _publish(key, value if value != default else None)
    return {"key": f"{key} widget", "on_change": lambda: choose(key, st.session_state[f"{key} widget"])}


def among(options: Sequence[str]) -> Callable[[str], str]:
    return lambda text: options[options.index(text)]


def between(kind: type, least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not least <= kind(text) <= most:
            raise ValueError(text)
        return kind(text)

    return parse


def select(label: str, options: Sequence[str], key: str, default: str | None = None, **more: Any) -> Any:
    """A choice among names. With no default, it can be left empty."""
    options = list(options)
    index = None if default is None else 0
    return st.selectbox(label, options, index, **held(key, default, among(options)), **more)


def view(names: Sequence[str], key: str = "view") -> str:
    """The tabs of a page. Only the one that is open is worked out."""
    names = list(names)
    st.tabs(names, **held(key, names[0], among(names)))
    return memory()[key]


def _publish(key: str, value: Any) -> None:
    if value is None and key in st.query_params:
        del st.query_params[key]
    elif value is not None and st.query_params.get(key) != str(value):
        st.query_params[key] = str(value)
