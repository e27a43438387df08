"""Time the explorer in Chromium, from the move of a slider to the changed picture: python scripts/time_explorer.py

The browser tests drive the page with these functions too.
"""

import re
import shutil
import signal
import statistics
import subprocess
import sys
from contextlib import contextmanager

import psutil
from playwright.sync_api import expect, sync_playwright

from pystan2dsd.models import MODELS
from pystan2dsd.models.ddm import BOUND

MOVES = (0.3, 0.05, 0.5, 0.15, 0.9)
"""The places on the sensitivity's slider that are clicked in turn, as shares of its length."""
BROWSERS = ("chromium", "chromium-browser", "google-chrome")

# Resolves with the seconds from the next press of the mouse to the first frame after this canvas has changed. It looks
# only after the canvas was cleared for painting, because looking at every frame would slow the page.
WATCH = """canvas => {
    const before = canvas.toDataURL(), context = canvas.getContext("2d")
    window.redrawn = new Promise(resolve => document.addEventListener("mousedown", press => {
        context.clearRect = (...box) => {
            CanvasRenderingContext2D.prototype.clearRect.apply(context, box)
            requestAnimationFrame(() => {
                const seconds = (performance.now() - press.timeStamp) / 1000
                if (canvas.toDataURL() != before) resolve(seconds)
            })
        }
        setTimeout(() => resolve(null), 20000)
    }, {once: true, capture: true}))
}"""


@contextmanager
def explorer(*arguments):
    """The running command and its address. It is stopped as a user would stop it."""
    command = [sys.executable, "-m", "pystan2dsd", "explore", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A job that a shell put in the background would otherwise pass on that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, process.stderr.read()
            yield process, address[0]
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(20)
            finally:
                process.kill()


@contextmanager
def browser_page():
    """At the size of a small laptop's screen."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, f"Install Chromium. None of these is on the PATH: {', '.join(BROWSERS)}."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser.new_page(viewport={"width": 1366, "height": 768})
        browser.close()


def wait_until_drawn(page):
    """Until there are figures, and they have stayed the same for a while."""
    canvases, before = page.locator(".bk-Figure canvas"), None
    expect(canvases.first).to_be_visible(timeout=60_000)
    while (now := canvases.evaluate_all("all => all.map(canvas => canvas.toDataURL())")) != before:
        before = now
        page.wait_for_timeout(700)


def click_slider(page, parameter, share):
    track = page.locator(".bk-Slider", has_text=f"({parameter})").first.locator(".noUi-base")
    box = track.bounding_box()
    track.click(position={"x": share * box["width"], "y": box["height"] / 2})


def seconds_to_redraw(page, parameter, share):
    """Watches the last figure, which is the last to get its numbers. None means that it never changed."""
    page.locator(".bk-Figure").last.locator("canvas").first.evaluate(WATCH)
    click_slider(page, parameter, share)
    return page.evaluate("window.redrawn")


def cpu_seconds(processes):
    return sum(sum(each.cpu_times()[:2]) for each in processes if each.is_running())


def time_moves(name, model, shape=None, at_most=()):
    """`at_most` are sliders that are first moved to their upper end."""
    with explorer("--model", model) as (process, address), browser_page() as page:
        page.goto(address)
        if shape:
            page.get_by_label(BOUND.meaning).select_option(shape)
            expect(page.get_by_text("(omega)")).to_be_visible(timeout=60_000)
        for parameter in at_most:
            click_slider(page, parameter, 0.98)
        wait_until_drawn(page)
        server = [psutil.Process(process.pid)]
        browser = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
        before, seconds = [cpu_seconds(server), cpu_seconds(browser)], []
        for share in MOVES:
            seconds.append(seconds_to_redraw(page, MODELS[model]().sensitivity, share))
            page.wait_for_timeout(700)
        cpu = [
            (cpu_seconds(each) - old) / len(MOVES)
            for each, old in zip((server, browser), before, strict=True)
        ]
    figures = [statistics.median(seconds), max(seconds), *cpu, psutil.getloadavg()[0]]
    print(f"{name:26}", *(f"{figure:11.2f}" for figure in figures), flush=True)


def main():
    print(
        f"{'seconds':26}",
        *(f"{each:>11}" for each in ("median", "slowest", "server CPU", "browser CPU", "load")),
    )
    for model in MODELS:
        time_moves(model, model)
    for shape in list(BOUND.values)[1:]:
        time_moves(f"dynavite, {shape}", "dynavite", shape)
    # The simulator takes most steps between wide bounds that collapse fast.
    time_moves("dynavite, wide and fast", "dynavite", "exponential", at_most=("theta", "omega"))


if __name__ == "__main__":
    main()
