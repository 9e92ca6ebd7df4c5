"""A stopwatch on the app in Chromium."""

import time
from typing import Any

# Resolves when the script has run and ended, and every figure and table of the page is drawn.
_WATCH = """() => { window.answered = new Promise((resolve) => {
  const app = document.querySelector("[data-testid=stApp]");
  let clicked, ran = false;
  addEventListener("click", () => (clicked = performance.now()), { capture: true, once: true });
  const running = () => app.dataset.testScriptState !== "notRunning";
  new MutationObserver(() => (ran ||= running())).observe(app, { attributes: true });
  const blank = "[data-testid=stSkeleton], .stVegaLiteChart:not(:has(svg, canvas))";
  let since;
  const look = () => {
    since = ran && !running() && !document.querySelector(blank) ? since ?? performance.now() : undefined;
    performance.now() - since > 150 ? resolve((since - clicked) / 1000) : setTimeout(look, 20);
  };
  look();
}) }"""


class Browser:
    def __init__(self, page: Any) -> None:
        self.page, self.received, self.most = page, 0, 0
        page.set_default_timeout(900_000)
        page.on("websocket", lambda socket: socket.on("framereceived", self._count))

    def _count(self, frame: bytes) -> None:
        self.received += len(frame)

    def reload(self, until: str) -> float:
        start = time.perf_counter()
        self.page.reload()
        self.page.get_by_text(until).first.wait_for()
        return time.perf_counter() - start

    def click(self, target: Any) -> float:
        """The seconds from the click until all is drawn."""
        self.received = 0
        target.wait_for()
        self.page.evaluate(_WATCH)
        target.click()
        taken = self.page.evaluate("window.answered")
        failures = self.page.locator("[data-testid=stException], [data-testid=stAlertContentError]").all_inner_texts()
        assert not failures, failures
        self.most = max(self.most, self.received)
        return taken

    def open(self, name: str, role: str = "link") -> float:
        return self.click(self.page.get_by_role(role, name=name, exact=role != "button").filter(visible=True).first)

    def select(self, label: str, position: int) -> float:
        self.page.get_by_role("combobox", name=label).last.click()
        return self.click(self.page.get_by_role("option").nth(position))
