"""Who can reach the app. Everything here listens on loopback only."""

import base64
import hmac
import http.client
import json
import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

KEY = "k" * 40


def secrets(bench, provider="http://127.0.0.1:1", app="http://127.0.0.1:1", users='["Ana@example.org"]'):
    (bench.folder / ".streamlit").mkdir(exist_ok=True)
    (bench.folder / ".streamlit" / "secrets.toml").write_text(
        f'[auth]\nredirect_uri = "{app}/oauth2callback"\ncookie_secret = "{KEY}"\nclient_id = "app"\n'
        f'client_secret = "{KEY}"\nserver_metadata_url = "{provider}/meta"\n[careflow]\nusers = {users}\n'
    )


def test_serving_others_needs_sign_in(bench):
    for flags in (["--address", "127.0.0.2"], ["--host", "careflow.test"]):
        assert "--proxy-sign-in" in bench.run("app", *flags, fails=True).stderr
    secrets(bench, users="[]")
    assert "List who may sign in" in bench.run("app", "--address", "127.0.0.2", fails=True).stderr


def handshake(port, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    connection.request("GET", "/_stcore/stream", headers=upgrade | {"Sec-WebSocket-Key": "A" * 22 + "=="} | headers)
    return connection.getresponse().status


def test_the_launchers_settings_hold_against_streamlits_own(bench):
    (bench.folder / ".streamlit").mkdir()
    (bench.folder / ".streamlit" / "config.toml").write_text(
        '[server]\naddress = "127.0.0.2"\nenableCORS = false\nallowedHosts = ["*"]\ncorsAllowedOrigins = ["http://a.test"]'
    )
    with bench.app() as page:
        port = urlsplit(page.url).port
        sockets = (one for child in psutil.Process().children() for one in child.net_connections())
        assert {one.laddr.ip for one in sockets if one.laddr.port == port} == {"127.0.0.1"}
        assert [handshake(port, **h) for h in ({}, {"Host": "a.test"}, {"Origin": "http://a.test"})] == [101, 403, 403]


def encoded(data):
    return base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).decode().rstrip("=")


@contextmanager
def provider(person):
    """An OpenID Connect provider that signs in whoever `person` describes."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = dict(parse_qsl(urlsplit(self.path).query))
            if self.path.startswith("/authorize"):
                person["nonce"] = asked["nonce"]
                self.send_response(302)
                self.send_header(
                    "Location", f"{asked['redirect_uri']}?{urlencode({'code': 1, 'state': asked['state']})}"
                )
                return self.end_headers()
            ends = {
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "jwks_uri": f"{url}/k",
            }
            keys = [{"kty": "oct", "kid": "1", "k": encoded(KEY.encode())}]
            return self.answer({"issuer": url, "id_token_signing_alg_values_supported": ["HS256"], "keys": keys} | ends)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            claims = {"iss": url, "sub": "1", "aud": "app", "iat": int(time.time()), "exp": int(time.time()) + 600}
            token = f"{encoded({'alg': 'HS256', 'kid': '1'})}.{encoded(claims | person)}"
            token += "." + encoded(hmac.digest(KEY.encode(), token.encode(), "sha256"))
            self.answer({"access_token": "a", "token_type": "Bearer", "id_token": token})

        def answer(self, document):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()


def test_only_listed_people_get_past_sign_in(bench):
    pytest.importorskip("authlib")
    person = {}
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with provider(person) as url:
        secrets(bench, url, f"http://127.0.0.1:{port}")
        with bench.app("console", "--port", str(port)) as page:
            for email, verified, shown in (
                ("other@example.org", True, "This account has no access"),
                ("ana@example.org", False, "This account has no access"),
                ("ana@example.org", True, "Nothing is loaded yet"),
            ):
                person.update(email=email, email_verified=verified)
                expect(page.get_by_role("button", name="Sign in")).to_be_visible()
                expect(page.get_by_role("combobox")).to_have_count(0)
                page.get_by_role("button", name="Sign in").click()
                expect(page.get_by_text(shown)).to_be_visible()
                page.get_by_role("button", name="Sign out").click()
