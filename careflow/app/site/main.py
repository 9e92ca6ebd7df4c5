"""The app's frame: sign-in, the choice of study, the pages, and errors in plain words."""

from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from careflow import CareflowError, InputError, StudyError
from careflow.app.pages import jobs, parts, state
from careflow.app.site import signin, studies
from careflow.workspace import profile

PAGES = {
    "data": "Data",
    "study": "Study",
    "careflows": "Careflows",
    "phenotypes": "Phenotypes",
    "clusters": "Clusters",
    "fuzzy": "Fuzzy mining",
    "outcomes": "Outcomes",
    "watch": "Watch",
    "console": "Cypher",
    "report": "Report",
}  # a module of careflow.app.pages, and its title
_NEED_NO_DATA = ("data", "study", "console")


def _study() -> str:
    """The URL's study if it is one of the folder's, or else the tab's last."""
    files, last = studies.files(), st.session_state.get("study")
    file = next(name for name in (st.query_params.get("study"), last, files[0]) if name in files)
    if last not in (None, file):
        state.memory().clear()
    st.session_state["study"] = st.session_state["study widget"] = file
    if st.query_params.get("study") != file:
        st.query_params["study"] = file
    st.sidebar.selectbox(
        "Study",
        files,
        key="study widget",
        format_func=lambda name: name.removesuffix(".toml"),
        on_change=lambda: st.query_params.from_dict({"study": st.session_state["study widget"]}),
    )
    return file


def _show(module: str) -> None:
    signin.require()
    file = _study()
    try:
        workspace = studies.opened(file)
        if module != "study" and workspace.study.title:
            st.sidebar.caption(parts.plain(workspace.study.title))
        if module in _NEED_NO_DATA or jobs.waited("Bringing the study up to date", profile.ready, workspace):
            import_module(f"careflow.app.pages.{module}").page(workspace)
        else:
            st.title(PAGES[module])
            st.info("Nothing is loaded for this study yet.")
            parts.onward("Bring data", "data", True)
    except CareflowError as error:
        st.error(parts.plain(str(error)))
        if isinstance(error, StudyError | InputError) and module not in _NEED_NO_DATA:
            parts.onward("Edit the study", "study")


st.set_page_config(page_title="careflow", page_icon=Path(__file__).with_name("icon.svg"), layout="wide")
st.html(Path(__file__).with_name("style.css"))
st.session_state["pages"] = {
    module: st.Page(partial(_show, module), title=title, url_path=module) for module, title in PAGES.items()
}
st.navigation(list(st.session_state["pages"].values()), position="top").run()
