"""Neo4j's settings, and the environment variables that change some of them."""

import os
import re

from careflow.errors import DatabaseError

SAFE = {
    "dbms.usage_report.enabled": "false",
    # No query may read a local file or reach another machine.
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "internal.dbms.cypher_ip_blocklist": "0.0.0.0/0,::/0",
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.transaction.timeout": "10m",
}
"""What docker-compose.yml sets too."""

_SIZES = {"CAREFLOW_HEAP": "2g", "CAREFLOW_PAGE_CACHE": "1g", "CAREFLOW_TRANSACTION_MEMORY": "1g"}


def neo4j_conf(port: int) -> str:
    settings = SAFE | {
        "server.default_listen_address": "127.0.0.1",
        "server.default_advertised_address": "127.0.0.1",
        "server.bolt.listen_address": f"127.0.0.1:{port}",
        "server.bolt.advertised_address": f"127.0.0.1:{port}",
        "server.http.enabled": "false",
        "server.https.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "internal.cypher.use_parameter_size": "false",  # or a query is planned again for each new size of its lists
        "server.memory.pagecache.size": f"{megabytes('CAREFLOW_PAGE_CACHE')}m",
        "db.memory.transaction.max": f"{megabytes('CAREFLOW_TRANSACTION_MEMORY')}m",
    }
    return "".join(f"{name}={value}\n" for name, value in settings.items())


def megabytes(variable: str) -> int:
    text = os.environ.get(variable) or _SIZES[variable]
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([mg])i?b?", text.strip().lower())
    amount = int(float(size[1]) * (1024 if size[2] == "g" else 1)) if size else 0
    if not amount:
        raise DatabaseError(f"{variable} is {text!r}. Give a size such as 512m or 4g.")
    return amount


def idle_seconds() -> float:
    text = os.environ.get("CAREFLOW_IDLE_MINUTES") or "30"
    if not re.fullmatch(r"\d+(\.\d+)?", text.strip()) or not float(text):
        raise DatabaseError(f"CAREFLOW_IDLE_MINUTES is {text!r}. Give a number of minutes above 0.")
    return float(text) * 60
