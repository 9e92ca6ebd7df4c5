"""What a cluster needs of its client, seen in the driver's own log."""

import logging
import re

from tests.bench import log


def test_every_read_waits_for_what_another_process_has_loaded(bench, caplog):
    bench.workspace(log("AB", "AB"))
    with caplog.at_level(logging.DEBUG, "neo4j.io"):
        reader = bench.workspace()
        assert reader.careflows(min_support=1).cases == 2
        assert reader.query("MATCH (c:Case {dataset: $dataset}) RETURN count(c)").rows == [[2]]
    assert any("C: ROUTE" in line for line in caplog.messages)
    reads = [line for line in caplog.messages if re.search(r"C: BEGIN .*'mode': 'r'", line)]
    assert reads and all(re.search(r"'bookmarks': \['", line) for line in reads)
