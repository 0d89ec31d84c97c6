"""The judge's page in headless Chromium."""

import wave

import pytest
from PIL import Image
from served import served

import noisyrank as nr

pytest.importorskip("uvicorn")

TEXT = "<script>document.title = 'ran'</script> " + "unbroken" * 40
SCRIPT = "<script>document.documentElement.setAttribute('class', 'ran')</script>"
PAIRS = [("a.txt", "b.txt"), ("c.png", "d.svg"), ("e.wav", "f.wav"), ("g.html", "a.txt")]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("items")
    (folder / "a.txt").write_text(TEXT)
    (folder / "b.txt").write_text("A short text.")
    Image.new("RGB", (900, 600), "teal").save(folder / "c.png")
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60"><circle r="50"/>'
    (folder / "d.svg").write_text(f"{svg}{SCRIPT}</svg>")
    for name, seconds in [("e.wav", 1), ("f.wav", 2)]:
        with wave.open(str(folder / name), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(16000 * seconds))
    (folder / "g.html").write_text(f"<p>An essay</p>{SCRIPT}")
    rows = [f"1,{number},{name}" for number, pair in enumerate(PAIRS) for name in pair]
    (design := tmp_path_factory.mktemp("study") / "design.csv").write_text(
        "\n".join(["judge,set,item", *rows])
    )
    out = design.with_name("study.sqlite")
    with served(folder, "--out", out, "--design", design, "--judges", "mouse,keys,plain") as server:
        yield server, out


@pytest.fixture(scope="module")
def alone(browser):
    """A page that runs scripts, for an item that is opened by itself."""
    return browser.new_page()


@pytest.mark.parametrize(("judge", "width"), [("mouse", 1280), ("keys", 320), ("plain", 390)])
def test_a_judge_goes_through_texts_images_and_sounds(browser, alone, study, judge, width):
    server, out = study
    page = browser.new_page(
        viewport={"width": width, "height": 700}, java_script_enabled=judge != "plain"
    )
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda note: "sandboxed" in note.text or problems.append(note.text))

    def give(button, key):
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not any(name in page.content() for pair in PAIRS for name in pair)
        with page.expect_navigation():
            if judge == "keys":
                page.keyboard.press(key)
            else:
                page.get_by_role("button", name=button).click()

    page.goto(server.links[judge])
    assert page.locator(".text").all_inner_texts() == [TEXT, "A short text."]
    give("Choose the second", "2")
    if judge == "mouse":  # the second half of a double click
        page.get_by_role("button", name="Choose the second").hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    give("Undo", "u")
    assert page.title() == "Pair 1: Which is better?"
    give("Choose the first", "1")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [900, 90]
    alone.goto(page.evaluate("document.images[1].src"))
    assert alone.evaluate("document.documentElement.getAttribute('class')") is None
    give("Choose the second", "ArrowRight")
    page.go_back()
    assert page.title().startswith("Pair 3")
    durations = "[...document.querySelectorAll('audio')].map(sound => sound.duration)"
    while page.evaluate(f"{durations}.some(isNaN) && !document.querySelector('audio').error"):
        page.wait_for_timeout(20)
    assert page.evaluate(durations) == [1, 2]
    give("Equal", "t")
    essay = page.frame_locator("iframe").locator("html")
    assert (essay.inner_text(), essay.get_attribute("class")) == ("An essay", None)
    give("Skip", "s")
    assert page.get_by_role("heading").inner_text() == "Thank you"

    assert problems == []
    assert all(r.url.startswith((server.links[judge], "data:")) for r in requests)
    assert not any(request.headers.get("referer") for request in requests)
    answers = nr.read(out, where={"judge": judge}).to_frame()
    assert list(zip(answers.left, answers.right, strict=True)) == PAIRS[:3]
    assert list(answers.winner) == ["left", "right", "tie"]
    page.close()
