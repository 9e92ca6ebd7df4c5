from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from careflow.cypher.server import Address, LocalServer
from careflow.lean import without_frames
from tests.bench import Bench

with without_frames():  # as `careflow query` has it, so that every test shows that careflow needs no more
    import_module("neo4j")

# Without shrinking: each example is a trip to the database.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")

# The run's own server lives long enough to repay Java's slow compiler, on the code that it runs most.
HOTTEST_CODE_ONLY = (
    "-XX:Tier4InvocationThreshold=60000 -XX:Tier4MinInvocationThreshold=8000 "
    "-XX:Tier4CompileThreshold=150000 -XX:Tier4BackEdgeThreshold=400000"
)


def pytest_addoption(parser):
    parser.addoption("--existing-server", action="store_true", help="test on the server that NEO4J_URI names")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def existing_server(request):
    """A developer's own server gets no test data unless they ask for it."""
    asked = Address.from_environment() if request.config.getoption("existing_server") else None
    with pytest.MonkeyPatch.context() as patch:
        for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE", "CAREFLOW_DASK"):
            patch.delenv(name, raising=False)
        patch.setenv("CAREFLOW_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")  # short work never repays the slow compiler
        yield asked


@pytest.fixture(scope="session")
def neo4j(tmp_path_factory, existing_server):
    """One real server for the run, reached by routing as a cluster is. Each test has a dataset of its own on it."""
    if existing_server:
        yield existing_server
        return
    server = LocalServer(tmp_path_factory.mktemp("neo4j") / ".careflow")
    with server.in_use():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CAREFLOW_JAVA_OPTIONS", HOTTEST_CODE_ONLY)
            address = server.start()
        yield replace(address, uri=address.uri.replace("bolt://", "neo4j://"))
    server.stop()


@pytest.fixture
def bench(neo4j, tmp_path, monkeypatch):
    """A folder to work in, with NEO4J_URI set to the run's server."""
    for name in ("uri", "username", "password", "database"):
        monkeypatch.setenv(f"NEO4J_{name.upper()}", getattr(neo4j, name))
    with Bench(tmp_path) as made:
        yield made
