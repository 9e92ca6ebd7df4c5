"""Form fields that show one setting of a draft study each, and change it only when the user does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from careflow.workspace.editing import Draft, Key


@dataclass(frozen=True)
class Fields:
    """held: where the tab keeps its `draft`."""

    held: dict[str, Any]

    @property
    def draft(self) -> Draft:
        return self.held["draft"]

    def change(self, edit: Callable[[Draft], Draft]) -> None:
        self.held.update(draft=edit(self.draft), by_form=True)

    def text(self, label: str, key: Key, **more: Any) -> None:
        value = self.draft.get(key, "")
        shown = ", ".join(value) if isinstance(value, list) else value
        st.text_input(label, **self._bound(label, key, shown, lambda text: text.strip() or None), **more)

    def flag(self, label: str, key: Key, **more: Any) -> None:
        st.checkbox(label, **self._bound(label, key, bool(self.draft.get(key)), lambda on: on or None), **more)

    def number(self, label: str, key: Key, default: int, **more: Any) -> None:
        st.number_input(label, 1, **self._bound(label, key, self.draft.get(key, default), int), **more)

    def one(
        self, label: str, key: Key, options: Sequence[str], default: Any = None, blank: Any = None, **more: Any
    ) -> None:
        """blank: what is written when the choice is cleared."""
        value = self.draft.get(key, default) or None
        value = " + ".join(value) if isinstance(value, list) else value
        options = list(dict.fromkeys([*options, *filter(None, [value])]))
        bound = self._bound(label, key, value, lambda name: name or blank)
        more.setdefault("placeholder", "None")
        st.selectbox(label, options, None, **bound, **more)

    def many(self, label: str, key: Key, options: Sequence[str], **more: Any) -> None:
        value = self.draft.get(key, [])
        names = [value] if isinstance(value, str) else value
        bound = self._bound(label, key, names, lambda names: names or None)
        options = list(dict.fromkeys([*options, *names]))
        more.setdefault("placeholder", "None")
        st.multiselect(label, options, select_all=False, **bound, **more)

    def whole(self) -> None:
        """The file itself, for all that no field shows."""
        st.session_state["study text"] = self.draft.text

        def typed() -> None:
            self.held.update(draft=replace(self.draft, text=st.session_state["study text"]), by_form=False)

        st.text_area("The study file", key="study text", on_change=typed, height=520)

    def _bound(self, label: str, key: Key, shown: Any, written: Callable[[Any], Any]) -> dict[str, Any]:
        name = f"{label} {key}"
        st.session_state[name] = shown
        return {"key": name, "on_change": lambda: self.change(lambda d: d.set(key, written(st.session_state[name])))}
