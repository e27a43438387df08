"""The command, its server, and its page in a real browser."""

import signal
import socket
import sys
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from playwright.sync_api import expect
from support import LBA_FILE, ROUGH, study
from time_explorer import browser_page, click_slider, explorer, seconds_to_redraw, wait_until_drawn

import pystan2dsd as p2
from pystan2dsd.cli import main

MARKUP = "$$x$$<img id=made src=data:,>"


def test_a_slider_changes_the_plots_and_the_page_asks_nothing_of_the_internet(monkeypatch):
    monkeypatch.setenv("BOKEH_RESOURCES", "cdn")
    with explorer("--model", LBA_FILE) as (_, address), browser_page() as page:
        elsewhere = []
        page.route(
            lambda url: not url.startswith(address),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(address)
        wait_until_drawn(page)
        before = page.get_by_text("Model: correct").inner_text()
        assert seconds_to_redraw(page, "k", 0.5) is not None
        expect(page.get_by_text("Model: correct")).not_to_have_text(before, timeout=20_000)

        page.get_by_label("model", exact=True).select_option("ddm")
        click_slider(page, "theta", 0.1)
        click_slider(page, "z", 0.95)
        expect(page.get_by_text("The start must lie between the bounds")).to_be_visible(timeout=20_000)
        assert elsewhere == []


def test_text_from_the_user_s_file_stays_text(tmp_path):
    table = study("sdt", 2, 100).replace({"participant": {"p000": MARKUP}})
    for column in ("stimulus", "response"):
        table[column] = (table[column] > 0).map({False: "left", True: MARKUP})
    trials = p2.read_trials(table, positive=MARKUP)
    p2.fit(trials, "sdt", criteria="per-response", **ROUGH).save(tmp_path / "fit.nc")
    with explorer(tmp_path / "fit.nc") as (_, address), browser_page() as page:
        page.goto(address)
        page.get_by_label("participant", exact=True).select_option(label=MARKUP)
        expect(page.get_by_text(f"starting from participant {MARKUP}")).to_be_visible(timeout=20_000)
        expect(page.locator(".bk-Slider", has_text="<img id=made")).to_have_count(3, timeout=20_000)
        assert page.locator("#made").count() == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_server_listens_on_loopback_alone_and_stops_cleanly(stop):
    with explorer() as (process, address):
        assert build_opener(ProxyHandler({})).open(address).status == 200
        server = psutil.Process(process.pid)
        own = [each for each in psutil.net_connections() if each.pid == server.pid]
        listening = [each.laddr for each in own if each.status == psutil.CONN_LISTEN]
        assert [f"http://{ip}:{port}/" for ip, port in listening] == [address]
        assert listening[0].ip == "127.0.0.1" and server.children() == []
        process.send_signal(stop)
        assert (process.wait(20), process.stderr.read()) == (0, "")


def refusal(capsys, *arguments):
    assert main(["explore", "--no-browser", *map(str, arguments)]) == 2
    return capsys.readouterr().err


def test_bad_input_is_refused_in_words(capsys, tmp_path):
    assert "There is no file" in refusal(capsys, tmp_path / "absent.nc")
    assert "is not a fit" in refusal(capsys, LBA_FILE)
    assert "Did you mean 'ddm'" in refusal(capsys, "--model", "dddm")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal(capsys, "--port", taken.getsockname()[1])


def test_a_missing_extra_says_what_to_install(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    assert 'pip install "bokeh' in refusal(capsys)
