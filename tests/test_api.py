from concurrent.futures import ThreadPoolExecutor

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError


@pytest.fixture(scope="module")
def client(server):
    client = Client(server, verbose=False, analytics_enabled=False)
    yield client
    client.close()


def test_analyze_returns_the_commands_json(client, model):
    expected = model.analyze(["What a wonderful film! 🎬"])[0].summary()
    numbers = {name: pytest.approx(expected[name], rel=1e-3) for name in ("norm", "probability")}
    assert client.predict(sentence=expected["text"], api_name="/analyze") == expected | numbers


def test_paraphrase_returns_the_librarys_paraphrases(client, model):
    (found,) = client.predict("The staff were very friendly.", api_name="/paraphrase")
    assert list(found) == ["text", "lam", "label", "norm"]
    assert (found["text"], found["lam"]) == (model.paraphrase(["The staff were very friendly."])[0][0].text, 1.3)
    assert client.predict("The food was good.", lam=8, api_name="/paraphrase")[0]["lam"] == 8


@pytest.mark.parametrize(
    ("endpoint", "arguments", "cause"),
    [
        ("/analyze", ["a" * 501], "limit of 500"),
        ("/analyze", [" "], "is empty"),
        ("/analyze", [7], "not a string"),
        ("/paraphrase", ["a" * 501], "limit of 500"),
        ("/paraphrase", ["Good.", 21], "from 1 to 20"),
    ],
)
def test_the_server_refuses_bad_input_and_names_the_limit(client, endpoint, arguments, cause):
    with pytest.raises(AppError, match=cause):
        client.predict(*arguments, api_name=endpoint)


def test_callers_at_once_get_their_own_answers(client, examples):
    texts = examples.texts()[:12]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda text: client.predict(text, api_name="/analyze")["text"], texts)) == texts
