"""How long each view of the page takes to appear in Chromium, on one large project.

    python -m benchmarks.page_speed [--turns 100000]

Half of the turns are in one segment, and the rest in families of 50. A time runs from the change of address to
the drawn view, and is the median of five after a first.
"""

import argparse
import random
import statistics
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page
from tabulate import tabulate

from benchmarks.browser import chromium
from benchmarks.invented_text import sentence
from benchmarks.server_process import serving
from continuity import Continuity

_START = 1_735_732_800_000
_STEP = 20_000
_FAMILY_TURNS = 50

_DRAW = """async (address) => {
  const main = document.querySelector("main");
  const drawn = new Promise((done) => new MutationObserver(done).observe(main, { childList: true }));
  const started = performance.now();
  (await import("/page/place.js")).go(address);
  await drawn;
  await new Promise(requestAnimationFrame);
  if (main.querySelector("[role=alert], .notice")) throw new Error(main.textContent);
  return performance.now() - started;
}"""


def fill(home: Path, turns: int) -> dict[str, dict[str, object]]:
    """Return the places to visit, by name."""
    chance = random.Random(0)
    fields = [
        {
            "project": "large",
            "session_id": "long" if number < turns // 2 else f"tab-{number // _FAMILY_TURNS}",
            "role": "assistant" if number % 2 else "user",
            "content": sentence(chance, 30),
            "timestamp": _START + number * _STEP,
        }
        for number in range(turns)
    ]
    with Continuity(home, embedder="none", daily_hour=-1) as memory:
        receipts = [
            each for start in range(0, turns, 5000) for each in memory.record_turns(fields[start : start + 5000])
        ]
    question = sentence(chance, 5)
    return {
        "Sessions": {"view": "sessions"},
        "Timeline": {"view": "timeline"},
        "Timeline, as of the middle": {"view": "timeline", "as_of": _START + (turns // 2 + 500) * _STEP},
        "The long segment's first page": {"view": "segment", "mark": f"t{receipts[0].position}"},
        "The long segment's last page": {"view": "segment", "mark": f"t{receipts[turns // 2 - 1].position}"},
        "Search": {"view": "search", "query": question},
        "Restore preview, no message": {"view": "restore"},
        "Restore preview of a message": {"view": "restore", "message": question},
    }


def milliseconds_to_draw(page: Page, place: dict[str, object]) -> float:
    times = [page.evaluate(_DRAW, f"/?{urlencode({'project': 'large'} | place)}") for _ in range(6)]
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        places = fill(Path(folder), parser.parse_args().turns)
        with serving(Path(folder), embedder="none") as server, chromium() as browser:
            page = browser.new_page()
            page.goto(server.link)
            page.wait_for_selector("main[aria-busy=false]", timeout=300_000)
            rows = [(name, milliseconds_to_draw(page, place)) for name, place in places.items()]
    print(tabulate(rows, ("view", "ms"), floatfmt=".0f"))


if __name__ == "__main__":
    main()
