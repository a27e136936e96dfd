"""Pages in headless Chromium."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from runtimes import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def browser_page(address, width=1100):
    """The page; and its complaints, which are console errors and requests for anything else."""
    program = need("chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=QUIET)
        page, complaints = browser.new_page(viewport={"width": width, "height": 900}), []
        page.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda own: own.url.startswith((address, "data:")) or complaints.append(own.url))
        page.goto(address)
        yield page, complaints
        browser.close()
