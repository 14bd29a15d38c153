"""Takes the README's picture of the page from the demo's store.

python -m benchmarks.page_screenshot
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.browser import chromium
from benchmarks.server_process import serving

_PICTURE = Path(__file__).parents[1] / "docs" / "page.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([sys.executable, "-m", "continuity", "--home", home, "demo"], check=True, capture_output=True)
        with serving(Path(home), timezone="UTC") as server, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1240, "height": 700}, device_scale_factor=1.5, locale="en-GB", timezone_id="UTC"
            )
            page.goto(server.link)
            page.wait_for_selector(".sessions")
            page.screenshot(path=_PICTURE)


if __name__ == "__main__":
    main()
