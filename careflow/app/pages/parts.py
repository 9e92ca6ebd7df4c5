"""What the pages share."""

import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import pandas as pd
import streamlit as st

from careflow.app.pages import state

MOST_ROWS = 1000  # of cases that a page sends to the browser

_COUNT = re.compile(
    r"(?i)(new |changed |not )?(cases|events|known)|count|removed|remaining|occurrences|new|unchanged"
    r"|met|broken|not yet due|out of scope|open|followed|windows|pathways"
)
_FIGURE = {kind: (files(__package__) / f"figure.{kind}").read_text(encoding="utf-8") for kind in ("css", "js")}
_FRAME = (
    '<div class="bar"><span class="caption"></span><button name="out" aria-label="Zoom out">&minus;</button>'
    '<button name="in" aria-label="Zoom in">+</button><button name="fit">Fit</button>'
    '<button name="save">SVG (exact counts)</button></div><div class="frame"></div>'
)


def plain(text: str) -> str:
    """Text for wherever Streamlit reads Markdown, so that it stays text."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    unlinked = re.sub(r"(?<=\\[:@.])(?=\S)|(?<=\\[-<>~])(?=\\[-=>])", "\u2060", escaped)  # no links, emoji or arrows
    return unlinked.replace("\n", "  \n")


def notes(texts: Iterable[str]) -> None:
    """In one box, so that they do not push the result off the screen."""
    if lines := [plain(text) for text in texts]:
        st.info("\n\n".join(lines))


def table(frame: pd.DataFrame, **more: Any) -> Any:
    grouped = st.column_config.NumberColumn(format="localized")  # for counts only: a year has no comma
    counts = {name: grouped for name in frame.select_dtypes("integer") if _COUNT.fullmatch(str(name))}
    more.setdefault("column_config", counts)
    return st.dataframe(frame, hide_index=True, placeholder="", **more)


def cases(frame: pd.DataFrame, **more: Any) -> Any:
    """A list of cases, cut to a length that a browser takes at once."""
    head = frame.head(MOST_ROWS)
    shown = table(head.astype(dict.fromkeys(head.select_dtypes("category"), object)), **more)  # no unused categories
    if len(frame) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(frame):,}.")
    return shown


def download(label: str, frame: pd.DataFrame, name: str) -> None:
    """A CSV file that a spreadsheet shows as text. It is made, and sent, only when it is asked for."""

    def made() -> bytes:
        from careflow.spreadsheet import to_csv

        return b"\xef\xbb\xbf" + to_csv(list(frame), frame.astype(object).to_numpy().tolist())

    st.download_button(label, made, name, "text/csv", on_click="ignore", icon=":material/download:")


def graph(svg: str, key: str) -> str | None:
    """Draw an SVG figure of `charts`. Returns the id of a mark of class "pick" that has just been clicked."""
    component = st.components.v2.component("careflow_graph", html=_FRAME, css=_FIGURE["css"], js=_FIGURE["js"])
    return component(data=svg, key=key, on_picked_change=lambda: None).picked


def go(page: str, **chosen: Any) -> None:
    """Open another page, with these choices made."""
    state.memory().update(chosen)
    st.switch_page(st.session_state["pages"][page])


def onward(label: str, page: str, primary: bool = False, **chosen: Any) -> None:
    if st.button(label, type="primary" if primary else "secondary", icon=":material/arrow_forward:"):
        go(page, **chosen)


def cypher(text: str) -> None:
    """The query behind a view."""
    with st.expander("The Cypher behind this"):
        st.code(text, "cypher")
        onward("Open in the console", "console", cypher=text, answer=None)
