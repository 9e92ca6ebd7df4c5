"""Import Neo4j's driver without the frame libraries, which it takes if it can and which triple its cost."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_frames() -> Iterator[None]:
    """A driver that is first imported in this block takes no numpy or pandas values, and careflow gives it none."""
    names = ("numpy", "pandas", "pyarrow")
    loaded = {name: sys.modules[name] for name in names if name in sys.modules}
    sys.modules.update(dict.fromkeys(names))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in names:
            del sys.modules[name]
        sys.modules.update(loaded)
