"""`regvar deploy` through the real huggingface_hub client, against a stand-in for the Hub."""

import base64
import json
import re
from dataclasses import dataclass, field

import httpx
import pytest
import yaml
from conftest import ROOT
from hub_stand_in import BUCKET as NAME
from hub_stand_in import TOKEN, Hub, Reply, StoredBucket

from regvar import hosting
from regvar.files import OPENING
from regvar.models import fluency
from regvar.training.recipes import RECIPES
from regvar.web import views

SPACE = "lab/demo"


@dataclass
class Space:
    settings: dict
    secrets: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)


class SpacesHub(Hub):
    """It asks for every file inside the commit, so large files' own route is not exercised."""

    def __init__(self, folder):
        super().__init__(folder)
        self.spaces, self.paid = {}, False

    def routes(self):
        space = rf"/api/spaces/{NAME}"
        return [
            *super().routes(),
            ("POST", "/api/repos/create", self.create),
            ("POST", "/api/validate-yaml", lambda call: Reply({})),
            ("POST", rf"/api/buckets/{NAME}", self.create_bucket),
            ("GET", rf"{space}(?:/revision/main)?", self.space_info),
            ("GET", rf"{space}/secrets", lambda _, name: Reply({key: {} for key in self.spaces[name].secrets})),
            ("GET", rf"{space}/variables", lambda *_: Reply({})),
            ("POST", rf"{space}/secrets", self.add_secret),
            ("GET", rf"{space}/tree/main", self.listing),
            ("GET", rf"{space}/xet-write-token/main", self.xet_token),
            ("POST", rf"{space}/preupload/main", self.preupload),
            ("POST", rf"{space}/commit/main", self.commit),
        ]

    def create(self, call):
        settings = json.loads(call.body)
        if settings["hardware"] != "zero-a10g" and not self.paid:
            return Reply({"error": "Payment required"}, 402)
        self.spaces[name := f"{settings['organization']}/{settings['name']}"] = Space(settings)
        return Reply({"url": f"{self.url}/spaces/{name}"})

    def create_bucket(self, call, name):
        status = 409 if name in self.buckets else 200
        self.buckets.setdefault(name, StoredBucket(json.loads(call.body).get("visibility") == "private"))
        return Reply({"url": f"{self.url}/buckets/{name}"}, status)

    def space_info(self, call, name):
        if name not in self.spaces:
            return Reply({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        return Reply({"id": name, "sha": "0" * 40})

    def add_secret(self, call, name):
        secret = json.loads(call.body)
        self.spaces[name].secrets[secret["key"]] = secret["value"]
        return Reply({})

    def listing(self, call, name):
        return Reply([{"type": "file", "path": path, "size": 1, "oid": "0"} for path in self.spaces[name].files])

    def preupload(self, call, name):
        files = json.loads(call.body)["files"]
        return Reply({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})

    def commit(self, call, name):
        for operation in map(json.loads, call.body.splitlines()):
            if operation["key"] == "file":
                self.spaces[name].files[operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "deletedFile":
                del self.spaces[name].files[operation["value"]["path"]]
        return Reply({"commitUrl": f"{self.url}/spaces/{name}/commit/{'1' * 40}", "commitOid": "1" * 40})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with SpacesHub(tmp_path / "hub") as hub:
        hub.patch(monkeypatch)
        yield hub


def test_deploy_creates_a_space_and_an_update_keeps_its_secrets(run, hub, tmp_path):
    code, out = run("deploy", SPACE)
    space = hub.spaces[SPACE]
    assert code == 0 and (space.settings["sdk"], space.settings["hardware"]) == ("gradio", "zero-a10g")
    assert hub.buckets[space.secrets["REGVAR_BUCKET"]].private and space.secrets["HF_TOKEN"] == TOKEN
    assert space.secrets["REGVAR_OWNER_SECRET"] in out and TOKEN not in out

    secrets = dict(space.secrets)
    space.files |= {"regvar/old.py": b"", "notes.md": b"The owner's own."}
    code, out = run("deploy", SPACE)
    assert code == 0 and space.secrets == secrets and "secret" not in out

    calls = len(hub.calls)
    assert run("deploy", SPACE, "--dry-run", "-o", folder := tmp_path / "space")[0] == 0
    written = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    assert len(hub.calls) == calls and space.files == written | {"notes.md": b"The owner's own."}

    run("deploy", SPACE, "--space-token", "hf_narrow", "--owner-secret", "new")
    assert space.secrets == secrets | {"HF_TOKEN": "hf_narrow", "REGVAR_OWNER_SECRET": "new"}


def test_deploy_refuses_what_would_cost_leak_or_overwrite(run, hub, monkeypatch):
    assert "OWNER/NAME" in run("deploy", "demo")[0]
    assert "needs a paid plan" in run("deploy", SPACE, "--hardware", "cpu-basic")[0]
    hub.buckets[f"{SPACE}-studies"] = StoredBucket(private=False)
    assert "is public" in run("deploy", SPACE)[0]
    hub.spaces[SPACE].files["index.html"] = b"another app"
    assert "holds another app" in run("deploy", SPACE)[0]
    assert not hub.spaces[SPACE].secrets
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert "hf auth login" in run("deploy", SPACE)[0]


def test_the_folder_has_the_whole_product_and_nothing_that_was_saved_beside_it(tmp_path):
    names = hosting.write_space(tmp_path)
    shipped = [*(ROOT / "assets").rglob("*.*"), *(ROOT / "checkpoints").iterdir(), *(ROOT / "regvar").rglob("*.*")]
    expected = {path.relative_to(ROOT).as_posix() for path in shipped if path.suffix != ".pyc"}
    assert set(names) == expected | {"app.py", "requirements.txt", "README.md", "LICENSE"}


def test_the_front_matter_preloads_every_backbone_and_the_requirements_stand_alone(model):
    settings = yaml.safe_load((ROOT / "README.md").read_text("utf-8").split("---\n")[1])
    backbones = {model.checkpoint.orthrus.config.backbone, model.checkpoint.hydra.config.backbone, fluency.MODEL}
    assert {line.split()[0] for line in settings["preload_from_hub"]} == backbones | {RECIPES["quick"].backbone}
    assert len(settings["short_description"]) <= 60
    assert all(re.fullmatch(r"[\w-]+>=[\d.,<=]+", line) for line in (ROOT / "requirements.txt").read_text().split())


def test_the_stored_opening_is_what_the_shipped_model_gives(model, examples):
    """If not, run `regvar data opening`. Rounding differs between CPUs, and may reorder paraphrases."""
    stored, live = json.loads(OPENING.read_text()), json.loads(json.dumps(views.opening(model, examples.texts())))
    assert stored.keys() == live.keys()
    assert all(stored[key] == live[key] for key in ("labels", "threshold", "stops", "grid", "chips", "lam"))
    for old, new in zip([stored["reading"], *stored["examples"]], [live["reading"], *live["examples"]], strict=True):
        assert (old["text"], old["norm"]) == (new["text"], pytest.approx(new["norm"], rel=0.01))
    old, new = ({p["text"] for found in data["paraphrases"].values() for p in found} for data in (stored, live))
    assert len(old & new) > 0.7 * len(old)


def test_a_visitor_cannot_send_a_huge_request_or_read_the_servers_files(server):
    assert httpx.post(f"{server}gradio_api/call/analyze", json={"data": ["a" * 1_100_000]}).status_code == 413
    reply = httpx.post(f"{server}api/explore/sweep", json={"sentence": "a" * 501, "first": 3}, timeout=60)
    assert "limit of 500" in reply.text
    assert httpx.get(f"{server}gradio_api/file={ROOT}/checkpoints/config.json").status_code == 403


def test_the_lambda_under_the_slider_arrives_first(server):
    reply = httpx.post(f"{server}api/explore/sweep", json={"sentence": "Great fries.", "first": 8}, timeout=60)
    assert [list(json.loads(line)) for line in reply.text.splitlines()] == [["4"], ["0", "1", "2", "3", "5"]]
