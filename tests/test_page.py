import pytest
from conftest import serving
from playwright.sync_api import expect


def paraphrases(page):
    return page.locator("#paraphrases .text")


def slide_to(page, lam):
    page.locator("#lambda").press("Home")
    while page.locator("#lambda-value").inner_text() != f"λ = {lam}":
        page.locator("#lambda").press("ArrowRight")


def find_dot(page):
    """Hovers across the sphere until a sentence shows. Returns it and where it is."""
    box = page.locator("#sphere").bounding_box()
    for step in range(10, 90):
        for height in (0.4, 0.5, 0.6):
            x, y = box["x"] + box["width"] * step / 100, box["y"] + box["height"] * height
            page.mouse.move(x, y)
            if page.locator("#tooltip").is_visible():
                return page.locator("#tooltip span").inner_text(), x, y
    pytest.fail("no dot on the sphere")


def test_a_visitor_types_slides_clicks_a_point_and_reads_a_paraphrase(visit, model):
    page = visit()
    expect(paraphrases(page).first).to_be_visible()  # it opens on a worked example
    assert page.evaluate("document.documentElement.scrollHeight") <= 900

    sentence = "The bathroom was dirty."
    sweep = model.sweep(sentence)
    page.locator("#sentence").clear()
    page.locator("#sentence").press_sequentially(sentence, delay=20)
    expect(page.locator("#verdict .label")).to_have_text("negative")
    expect(paraphrases(page)).to_have_text([found.text for found in sweep[1.3]])

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    picture = page.locator("#sphere").screenshot()
    slider = page.locator("#lambda").bounding_box()
    page.mouse.move(slider["x"] + 0.3 * slider["width"], slider["y"] + slider["height"] / 2)
    page.mouse.down()
    page.mouse.move(slider["x"] + slider["width"], slider["y"] + slider["height"] / 2, steps=30)
    page.mouse.up()
    expect(page.locator("#lambda-value")).to_have_text("λ = 20")
    expect(paraphrases(page)).to_have_text([found.text for found in sweep[20]])
    expect(page.locator("#paraphrases mark").first).to_be_visible()
    expect(page.locator("#heads-caption")).to_contain_text("Still negative at λ = 20")
    assert page.locator("#sphere").screenshot() != picture
    assert requests == []

    clicked, x, y = find_dot(page)
    with page.expect_response(lambda response: "/explore/sweep" in response.url):
        page.mouse.click(x, y)
    expect(page.locator("#sentence")).to_have_value(clicked)
    expect(page.locator("#verdict .label")).to_have_text(model.analyze([clicked])[0].label)
    assert find_dot(page) == (clicked, x, y)  # the camera stayed put


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("  ", "Type a sentence"),
        ("The ferry leaves at ten.", "No clear sentiment"),
        ("La habitación era muy pequeña y ruidosa.", "Not English"),
        ("good " * 120, "limit of 500"),
    ],
    ids=["empty", "fact", "spanish", "long"],
)
def test_text_without_a_verdict_says_why(visit, text, shown):
    page = visit()
    page.locator("#sentence").fill(text)
    expect(page.locator("#verdict")).to_contain_text(shown)
    expect(page.locator("#verdict .label")).to_have_count(0)


def test_markup_and_emoji_stay_text_and_a_link_reopens_them(visit):
    kept = "<script>alert(1)</script> 小笼包 🥟"
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.locator("#sentence").fill(f"The {kept} was very good.")
    slide_to(page, 1.1)
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#copy-link")).to_have_text("Copied")

    reopened = visit(page.evaluate("navigator.clipboard.readText()"))
    expect(reopened.locator("#sentence")).to_have_value(f"The {kept} was very good.")
    expect(reopened.locator("#lambda-value")).to_have_text("λ = 1.1")
    expect(paraphrases(reopened).first).to_contain_text(kept)
    expect(reopened.locator("#explore script")).to_have_count(0)


def test_a_late_reply_to_an_earlier_sentence_is_dropped(visit):
    page, held = visit(), []
    page.route("**/explore/read", lambda route: held.append(route))
    with page.expect_request("**/explore/read"):
        page.locator("#sentence").fill("This is terrible.")
    page.locator("#sentence").fill("This is wonderful.")
    with page.expect_request("**/explore/read"):
        held[0].continue_()
    expect(page.locator("#verdict .label")).to_have_text("positive")  # still the opening example's
    page.unroute_all(behavior="ignoreErrors")


def test_two_visitors_never_see_each_others_sentences(visit):
    first, second = visit(), visit()
    first.locator("#sentence").fill("The marmalade was very good.")
    second.locator("#sentence").fill("The trombone was very bad.")
    expect(paraphrases(first).first).to_contain_text("marmalade", ignore_case=True)
    expect(paraphrases(second).first).to_contain_text("trombone", ignore_case=True)
    assert "trombone" not in first.content() and "marmalade" not in second.content() + visit().content()


def test_a_lost_connection_is_said_and_recovers(visit):
    page = visit()
    page.context.set_offline(True)
    page.locator("#sentence").fill("Awful soup")
    expect(page.locator("#verdict")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.locator("#sentence").fill("Awful soup.")
    expect(page.locator("#verdict .label")).to_have_text("negative")


def test_the_keyboard_reaches_the_sphere_the_maps_and_the_explanation(visit, examples):
    page = visit()
    page.get_by_role("button", name="UMAP").press("Enter")
    expect(page.get_by_role("button", name="UMAP")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    assert page.locator("#sentence").input_value() in examples.texts()
    page.get_by_role("button", name="How it works").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("by construction")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_phone_shows_the_slider_and_the_paraphrases_together(visit):
    page = visit(viewport={"width": 390, "height": 664}, has_touch=True, is_mobile=True, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("#dilation-card")).to_have_css("background-color", "rgb(22, 28, 38)")
    page.locator("#dilation-card").evaluate("card => card.scrollIntoView()")
    page.locator("#lambda").tap()
    expect(page.locator("#lambda-value")).to_have_text("λ = 1.5")
    for part in (page.locator("#lambda"), paraphrases(page).first, paraphrases(page).last):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_users_own_model_and_sentences_can_be_served(visit, topic_model, tmp_path):
    topic_model.save(tmp_path)
    (tmp_path / "own.txt").write_text("</script><b>The ${plot} of the movie</b>\nThe pizza and the pasta were tasty.\n")
    with serving("-m", "regvar", "serve", "--checkpoint", tmp_path, "--examples", tmp_path / "own.txt") as url:
        page = visit(url)
        expect(page.locator("#verdict .label")).to_have_text("food")
        page.get_by_role("button", name="</script><b>The ${plot} of the movie</b>").click()
        expect(page.locator("#verdict .label")).to_have_text("film")
        expect(page.locator("#maps")).to_be_hidden()


def test_flipping_the_angle_shows_a_turned_sentence_marked_as_such(visit, model):
    page = visit()
    turned = model.steer(page.locator("#sentence").input_value())[0]
    page.get_by_role("button", name="Flip its angle").click()
    expect(page.locator("#turned .text")).to_have_text(turned.text)
    expect(page.locator("#turned")).to_contain_text("not a paraphrase")
    assert turned.text not in paraphrases(page).all_inner_texts()
    page.locator("#sentence").fill("The train leaves at noon.")
    expect(page.get_by_role("button", name="Flip its angle")).to_be_disabled()
    expect(page.locator("#turned")).to_be_hidden()
