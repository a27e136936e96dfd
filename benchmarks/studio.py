"""How soon the studio answers in Chromium while it trains: a click on a step, and Stop at several moments.

python benchmarks/studio.py TABLE TARGET
"""

import shutil
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import sync_playwright


def seconds(page, clicked, awaited):
    """From the click to the first frame that holds the awaited heading."""
    started = time.time()
    page.evaluate("selector => document.querySelector(selector).click()", clicked)
    page.wait_for_function("words => document.querySelector('h1')?.textContent.includes(words)", arg=awaited)
    return time.time() - started


def measure(page, table, target):
    page.set_input_files("[type=file]", table)
    page.click("text=Next")
    goal = page.url
    for wait in (0.5, 4, 10, 18, 26, 34):
        page.goto(goal)
        page.check(f"[name=target][value='{target}']")
        page.click("button.main")
        page.wait_for_selector(".stop")
        run, until, clicks = page.url, time.time() + wait, []
        while time.time() < until:
            for link, heading in (("nav a", "Is this your table"), (".home", "From a table")):
                page.goto(run)
                clicks.append(seconds(page, link, heading))
            time.sleep(0.5)
        page.goto(run)
        if not page.locator(".stop").count():
            return
        phase, stop = page.inner_text("h1"), seconds(page, ".stop", "Stopped")
        print(f"| {wait} s | {phase} | {max(clicks):.2f} s of {len(clicks)} | {stop:.2f} s |", flush=True)
        page.wait_for_selector("a.main", timeout=120_000)


if __name__ == "__main__":
    print("| After | Phase | Slowest click | Stop, with the model saved |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        command = [sys.executable, "-m", "netwright", "studio", "--port=0", "--no-browser", f"--folder={folder}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(bypass_csp=True)
                page.goto(server.stdout.readline())
                measure(page, *sys.argv[1:])
            finally:
                server.terminate()
