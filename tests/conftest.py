import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright
from small_wordnet import write_wordnet
from transformers import AutoTokenizer, BertConfig, BertModel

import regvar
from regvar.cli import main
from regvar.data.table import read_table
from regvar.files import EXAMPLES

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
expect.set_options(timeout=120_000)

ROOT = Path(__file__).parent.parent

# For this process and the servers that it starts, so that no test meets the user's own weights or WordNet.
_scratch = tempfile.TemporaryDirectory()
os.environ |= {"REGVAR_CACHE": _scratch.name, "NLTK_DATA": _scratch.name}
write_wordnet(Path(_scratch.name))


@pytest.fixture(scope="session")
def model():
    return regvar.load()


@pytest.fixture(scope="session")
def examples():
    return read_table(EXAMPLES)


@pytest.fixture(scope="session")
def topic_model(examples):
    """A user's own model: four labels that have nothing to do with sentiment."""
    return regvar.train(examples.texts()[:400], examples.labels("topic")[:400])


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real, untrained BERT small enough to tune in seconds."""
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    config = BertConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    BertModel(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(folder)
    return str(folder)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that need the server go to one of pytest's processes, so that it is started once."""
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("server"))


@contextmanager
def serving(*arguments, program=sys.executable, cwd=ROOT, **environment):
    port = free_port()
    url = f"http://127.0.0.1:{port}/"
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [program, *arguments],
            cwd=cwd,
            env=os.environ
            | {"GRADIO_SERVER_PORT": str(port), "REGVAR_STUDY_DIR": folder, "REGVAR_BUCKET": "", "SPACE_ID": ""}
            | environment,
        ) as process,
    ):
        try:
            for _ in range(600):
                assert process.poll() is None, "the server stopped"
                try:
                    urllib.request.urlopen(url).close()
                    break
                except OSError:
                    time.sleep(0.3)
            yield url
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server():
    with serving("app.py") as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-3d-apis"])


@pytest.fixture
def visit(browser, server):
    """Opens the page as a new visitor, without WebGL. A script error or a request to another host fails the test."""
    contexts, faults = [], []

    def open_page(url=server, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.route(
            lambda address: not address.startswith(("http://127.0.0.1", "blob:")),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.goto(url)
        expect(page.locator("#verdict:not(:empty), #data, #regvar > .error").first).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def run(capsys):
    """Runs a command in this process. Returns its exit code, or its error, and what it printed."""

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, capsys.readouterr().out

    return command
