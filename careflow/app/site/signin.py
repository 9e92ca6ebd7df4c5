"""Streamlit's own sign-in, enforced: no page runs for someone whom the workspace does not list."""

import os

import streamlit as st


def require() -> None:
    """The launcher sets CAREFLOW_USERS when sign-in is configured."""
    if not (users := os.environ.get("CAREFLOW_USERS", "").split()):
        return
    if not st.user.get("is_logged_in"):
        st.title("careflow")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    st.sidebar.button("Sign out", on_click=st.logout)
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    if not verified or str(st.user.get("email")).lower() not in users:
        st.error("This account has no access. Ask whoever runs the app to list it.")
        st.stop()
