"""Takes the README's picture of the page from the demo's store.

python -m benchmarks.page_screenshot
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.browser import chromium
from benchmarks.server_process import serving
from continuity import Continuity

_PICTURE = Path(__file__).parents[1] / "docs" / "page.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([sys.executable, "-m", "continuity", "--home", home, "demo"], check=True, capture_output=True)
        with Continuity(home) as memory:
            if problem := memory.analyze().warning:
                sys.exit(f"the lattice cannot be drawn without the model: {problem}")
            longest = max(memory.segments(), key=lambda segment: segment.turns)
        with serving(Path(home)) as server, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1240, "height": 900}, device_scale_factor=1.5, locale="en-GB", timezone_id="UTC"
            )
            page.goto(server.link.replace("/#", f"/?view=segment&mark={longest.mark}#"))
            page.wait_for_selector(".lattice")
            page.screenshot(path=_PICTURE)


if __name__ == "__main__":
    main()
