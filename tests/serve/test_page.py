"""The caption page in headless Chromium, with a WAV file as its microphone."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from fewgram.recognition.recognizer import Recognizer
from fewgram.serve.service import Service
from tests.recognition.speech import QUESTION, question, silence, wav, wav2vec2
from tests.serve.servers import service_with, serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    voice = tmp_path_factory.mktemp("microphone") / "voice.wav"
    voice.write_bytes(wav(np.concatenate([silence(0.5), question(), silence(4)])))
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={voice}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.set_default_timeout(90_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def visit(page, address):
    page.goto(f"http://{address}")
    expect(page.locator("#domain option").first).to_be_attached()


def test_speech_becomes_captions_by_keyboard_until_the_server_stops(page):
    page.context.grant_permissions(["microphone"])
    with serving(Service({"general": Recognizer(acoustic=wav2vec2())}), token="secret") as address:
        visit(page, f"{address}/?token=secret")
        assert "secret" not in page.url
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("log")).to_contain_text(QUESTION.removeprefix("do you "))
        expect(page.get_by_role("status")).to_contain_text("Listening")
    expect(page.get_by_role("alert")).to_contain_text("connection to the caption server is lost")
    expect(page.get_by_role("button", name="Start captions")).to_be_focused()


def test_a_recording_is_shown_as_text_saved_and_forgotten(page):
    page.clock.install()
    with serving(service_with()) as address:
        visit(page, address)
        page.get_by_text("Topic, names and recordings").click()
        page.get_by_role("combobox").select_option("post")
        page.get_by_label("Today’s names").fill("<McBride>")
        recording = {"name": "a.wav", "mimeType": "audio/wav", "buffer": wav(question())}
        page.get_by_label("Caption a recording").set_input_files(recording)
        expect(page.get_by_role("log")).to_have_text("one stamp for <McBride>")

        height = page.get_by_role("log").bounding_box()["height"]
        page.get_by_role("button", name="Larger text").click()
        assert page.get_by_role("log").bounding_box()["height"] > height
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save text").click()
        assert Path(saved.value.path()).read_text() == "one stamp for <McBride>\n"

        page.clock.fast_forward("02:00")
        expect(page.get_by_role("log")).not_to_be_empty()
        page.clock.fast_forward("01:05")
        expect(page.get_by_role("log")).to_be_empty()
        expect(page.get_by_label("Today’s names")).to_have_value("")


def test_the_newest_words_stay_in_view_unless_the_reader_scrolls_back(page):
    def caption(lines):
        sound = np.tile(np.concatenate([question(), silence(1)]), lines)
        count = page.locator("#lines p").count() + lines
        page.locator("#file").set_input_files(
            {"name": "a.wav", "mimeType": "audio/wav", "buffer": wav(sound)}
        )
        expect(page.locator("#lines p")).to_have_count(count)

    with serving(service_with()) as address:
        visit(page, address)
        first, last = page.locator("#lines p").first, page.locator("#lines p").last
        caption(9)
        for control in ("A+", "A+", "A+", "Topic, names and recordings"):
            page.get_by_text(control).click()
            expect(last).to_be_in_viewport()
        caption(1)
        expect(last).to_be_in_viewport()
        page.set_viewport_size({"width": 640, "height": 320})
        assert page.locator("#captions").bounding_box()["height"] > 240
        expect(last).to_be_in_viewport()
        page.locator("#captions").press("Home")
        expect(first).to_be_in_viewport()
        caption(1)
        expect(first).to_be_in_viewport()


def test_failures_are_said_plainly(page):
    page.context.grant_permissions([])
    with serving(service_with()) as address:
        visit(page, address)
        page.get_by_role("button", name="Start captions").click()
        expect(page.get_by_role("alert")).to_contain_text("not allowed to use the microphone")
        drop = """() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["a letter"], "letter.txt"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
        page.evaluate(drop)
        expect(page.get_by_role("alert")).to_contain_text("is not audio")
