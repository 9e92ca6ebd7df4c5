"""`careflow app`."""

import os
import socket
import sys
import threading
import time
import tomllib
import webbrowser
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from careflow import CareflowError
from careflow.app.terminal import StudyFile

LOOPBACK = "127.0.0.1"
_SECRETS = Path(".streamlit/secrets.toml")


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    address: Annotated[str, typer.Option(help="Where to listen. Beyond this computer, it needs sign-in.")] = LOOPBACK,
    host: Annotated[list[str] | None, typer.Option(help="A name that others reach it by.", metavar="NAME")] = None,
    proxy_sign_in: Annotated[
        bool, typer.Option("--proxy-sign-in", help="State that only people whom a proxy has signed in can reach it.")
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the app in the browser.")] = True,
    study: StudyFile = None,
) -> None:
    """Open the app. Ctrl-C stops it."""
    from streamlit import net_util
    from streamlit.web import cli as streamlit

    from careflow.app.site import studies

    users = _users()
    if (host or address not in (LOOPBACK, "localhost")) and not (users or proxy_sign_in):
        raise CareflowError(
            "Others could then read the patients' data. Set up sign-in in .streamlit/secrets.toml (see docs/app.md), "
            "or state with --proxy-sign-in that a proxy provides it."
        )
    # When a page of another origin connects, Streamlit asks a public service for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    for heavy in ("altair", "careflow.analytics.outcomes.comparison"):  # now, and not at the first click
        import_module(heavy)
    if port and _listens(port):
        raise CareflowError(f"Port {port} is taken. Choose another, or leave out --port.")
    port = port or next(free for free in range(8501, 65536) if not _listens(free))
    # Given as flags, these hold whatever Streamlit's own files and variables say.
    settings = [
        f"server.address={address}",
        f"server.port={port}",
        *(f"server.allowedHosts={name}" for name in (LOOPBACK, "localhost", *(host or ()))),
        *(f"server.corsAllowedOrigins=http://{name}" for name in (LOOPBACK, *(host or ()))),
        "server.enableCORS=true",
        "server.enableXsrfProtection=true",
        "server.enableAgentApi=false",
        "server.enableStaticServing=false",
        "server.maxUploadSize=2000",
        "server.headless=true",
        "server.fileWatcherType=none",
        f"browser.serverAddress={LOOPBACK}",
        "browser.gatherUsageStats=false",
        "client.showErrorLinks=false",
        "client.toolbarMode=minimal",
        "logger.hideWelcomeMessage=true",
        "runner.magicEnabled=false",
        "runner.postScriptGC=false",
        "theme.base=light",
        "theme.primaryColor=#0072B2",
    ]
    os.environ["CAREFLOW_STUDY"] = str(study or "")
    os.environ["CAREFLOW_USERS"] = " ".join(users)
    threading.Thread(target=studies.read_ahead, daemon=True).start()
    threading.Thread(target=_announce, args=(port, browser), daemon=True).start()
    streamlit.main(
        ["run", str(Path(__file__).parents[1] / "site" / "main.py"), *(f"--{setting}" for setting in settings)]
    )


def _users() -> list[str]:
    """The people who may sign in. A provider such as Google signs in anyone, so sign-in without a list is refused."""
    try:
        secrets = tomllib.loads(_SECRETS.read_text(encoding="utf-8")) if _SECRETS.exists() else {}
    except ValueError as error:
        raise CareflowError(f"{_SECRETS} is not valid TOML: {error}.") from None
    if "auth" not in secrets:
        return []
    needed = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
    if absent := [key for key in needed if not secrets["auth"].get(key)]:
        raise CareflowError(f"[auth] in {_SECRETS} lacks {', '.join(absent)}.")
    users = secrets.get("careflow", {}).get("users")
    if not isinstance(users, list) or not users or not all("@" in str(user) for user in users):
        raise CareflowError(f'List who may sign in, in {_SECRETS}: [careflow] users = ["name@example.org"]')
    if not find_spec("authlib"):
        raise CareflowError('Sign-in needs one more library: pip install "streamlit[auth]"')
    return [str(user).lower() for user in users]


def _announce(port: int, browser: bool) -> None:
    """Only once this process has the port: an app that was started just before may have taken it."""
    import psutil

    while not any(own.status == "LISTEN" and own.laddr.port == port for own in psutil.Process().net_connections()):
        time.sleep(0.1)
    print(f"The app is at http://{LOOPBACK}:{port}. Ctrl-C stops it.", file=sys.stderr, flush=True)
    if browser:
        webbrowser.open(f"http://{LOOPBACK}:{port}")


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(0.2)
        return probe.connect_ex((LOOPBACK, port)) == 0
