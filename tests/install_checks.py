"""`make test-install`: regvar in new environments, as a user and as Spaces install it. It installs the last commit."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import yaml
from conftest import ROOT, free_port, serving
from huggingface_hub import snapshot_download, try_to_load_from_cache
from test_table import INPUTS

SETTINGS = yaml.safe_load((ROOT / "README.md").read_text("utf-8").split("---\n")[1])


def environment(folder, *requirements, python=sys.executable):
    subprocess.run([python, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True, cwd=folder)
    return folder / "bin"


def verdict(url):
    return httpx.post(f"{url}api/explore/read", json={"sentence": "Awful soup."}, timeout=120).json()["label"]


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """Only the files that a Space preloads, and a Hub at which nothing listens."""
    cache = tmp_path_factory.mktemp("hub")
    for name, files in map(str.split, SETTINGS["preload_from_hub"]):
        snapshot_download(name, allow_patterns=files.split(","), cache_dir=cache)
    return {"HF_HUB_CACHE": str(cache), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
    return environment(folder / "venv", *folder.glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_serves_and_augments_offline_outside_the_checkout(installed, offline, tmp_path, source):
    if source == "git":
        subprocess.run([installed / "pip", "uninstall", "--quiet", "--yes", "regvar"], check=True)
        subprocess.run([installed / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}"], check=True)
    command = [installed / "regvar", "augment", INPUTS / "clean.csv", "-o", "out.xlsx", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | offline))["covered"] >= 5
    with serving("serve", program=installed / "regvar", cwd=tmp_path, **offline) as url:
        assert verdict(url) == "negative"


def test_one_run_fetches_all_that_a_space_preloads(installed, tmp_path):
    (tmp_path / "rows.txt").write_text("The soup was good.\n")
    command = [installed / "regvar", "augment", "rows.txt", "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")}, check=True)
    for name, files in map(str.split, SETTINGS["preload_from_hub"]):
        assert all(try_to_load_from_cache(name, file, tmp_path / "hub") for file in files.split(","))


class Scheduler(BaseHTTPRequestHandler):
    """ZeroGPU's, as far as the `spaces` package needs it, for a visitor whose quota is spent."""

    calls = []

    def do_POST(self):
        self.calls.append(self.path)
        self.send_response(429 if self.path.startswith("/schedule") else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"left": 0, "wait": 3600}')


def test_the_deployed_folder_runs_as_a_zero_gpu_space(installed, offline, tmp_path):
    """SPACE_PYTHON should be the version of the README's front matter."""
    subprocess.run([installed / "regvar", "deploy", "lab/demo", "--dry-run", "-o", "space"], cwd=tmp_path, check=True)
    alone = tmp_path / "requirements.txt"
    alone.write_bytes((tmp_path / "space/requirements.txt").read_bytes())
    added = [f"gradio[oauth,mcp]=={SETTINGS['sdk_version']}", "uvicorn", "websockets", "spaces", "torch<=2.13.0"]
    python = environment(tmp_path / "venv", "-r", alone, *added, python=os.environ.get("SPACE_PYTHON", sys.executable))

    scheduler = ThreadingHTTPServer(("127.0.0.1", 0), Scheduler)
    threading.Thread(target=scheduler.serve_forever, daemon=True).start()
    zero_gpu = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}"}
    (cgroup := tmp_path / "cgroup").write_text("0::/space\n")
    zero_gpu |= {"SPACE_ID": "lab/demo", "ZEROGPU_PROC_SELF_CGROUP_PATH": str(cgroup)}
    with (
        serving("app.py", program=python / "python", cwd=tmp_path / "space", **offline, **zero_gpu) as url,
        httpx.Client(base_url=f"{url}api", headers={"X-IP-Token": "a.e30.c"}, timeout=120) as client,
    ):
        assert verdict(url) == "negative" and Scheduler.calls == ["/startup-report"]
        assert "takes no ratings" in client.get("/study/status").text
        uploaded = client.post("/data?name=clean.csv", content=(INPUTS / "clean.csv").read_bytes())
        client.headers["X-Regvar-Key"] = uploaded.json()["key"]
        client.post("/data/jobs/augment")
        while (job := client.get("/data").json()["tasks"]["augment"])["state"] in ("waiting", "running"):
            time.sleep(0.5)
        assert job["state"] == "done" and job["result"]["made"]
        assert parse_qs(urlsplit(Scheduler.calls[1]).query)["token"] == ["a.e30.c"]
