"""docker-compose.yml, as far as it can be checked without a Docker engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from careflow.cypher.server import jars, java, settings

FILE = Path(__file__).parents[1] / "docker-compose.yml"
SERVICES = yaml.safe_load(FILE.read_text())["services"]


def neo4j_settings():
    """Named as the image's entry point names them."""
    return {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in SERVICES["neo4j"]["environment"].items()
        if name != "NEO4J_AUTH"
    }


def test_neo4j_is_as_safe_as_the_private_server():
    assert SERVICES["neo4j"]["image"] == f"neo4j:{jars.VERSION}-community"
    assert settings.SAFE.items() <= neo4j_settings().items()
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service["ports"])


def test_neo4j_knows_every_setting(tmp_path):
    jars.install(lambda *_: None)
    (tmp_path / "conf").mkdir()
    lines = [f"{name}={'1g' if '$' in value else value}\n" for name, value in neo4j_settings().items()]
    (tmp_path / "conf" / "neo4j.conf").write_text("".join(lines))
    command = java.command("org.neo4j.server.startup.Neo4jAdminCommand", "server", "validate-config")
    done = subprocess.run(command, env=os.environ | {"NEO4J_HOME": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 0 and "No issues found" in done.stdout, done.stdout + done.stderr


def test_compose_accepts_the_file_only_with_a_password():
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(compose[0]) or subprocess.run([*compose, "version"], capture_output=True).returncode:
        pytest.skip("Docker Compose is not installed")

    def config(password):
        command = [*compose, "--file", FILE, "--env-file", os.devnull, "config", "--format", "json"]
        return subprocess.run(command, env=os.environ | {"NEO4J_PASSWORD": password}, capture_output=True, text=True)

    assert "Set NEO4J_PASSWORD" in config("").stderr
    services = json.loads(config("long enough").stdout)["services"]
    assert services["neo4j"]["environment"]["NEO4J_AUTH"] == "neo4j/long enough"
    assert services["app"]["environment"]["NEO4J_PASSWORD"] == "long enough"
    assert services["app"]["depends_on"]["neo4j"]["condition"] == "service_healthy"
