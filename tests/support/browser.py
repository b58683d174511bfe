"""Opens a page in headless Chromium."""

import os
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = (
    "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)

needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


def rendered(page):
    """The page's DOM as the browser built it. A screenshot is left beside the page."""
    flags = [*FLAGS.split(), f"--user-data-dir={page.parent / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shot = [f"--screenshot={page.with_suffix('.png')}", "--window-size=1150,900"]
    subprocess.run([CHROMIUM, *flags, *shot, page.as_uri()], check=True, capture_output=True, timeout=120)
    return subprocess.run(
        [CHROMIUM, *flags, "--dump-dom", page.as_uri()], check=True, capture_output=True, text=True, timeout=120
    ).stdout
