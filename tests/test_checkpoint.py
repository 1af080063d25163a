import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT
from safetensors.torch import load_file, save_file

import regvar
from regvar import RegvarError
from regvar.files import bundled, sha256


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(bundled("checkpoints"), tmp_path / "copy")


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def test_saving_the_shipped_checkpoint_loses_nothing(model, tmp_path):
    model.save(tmp_path)
    assert len(list(tmp_path.iterdir())) == 4
    for file in tmp_path.iterdir():
        assert file.read_bytes() == bundled(f"checkpoints/{file.name}").read_bytes()


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_format_opens_and_writes_the_same_but_does_not_steer(version, model, copy):
    weights = copy / "hydra.safetensors"
    kept = {name: t.clone() for name, t in load_file(weights).items() if not name.startswith(("turn.", "cones"))}
    save_file(kept, weights)

    def as_then(config):
        config.update(regvar_format=version)
        config["sha256"]["hydra"] = sha256(weights)
        del config["hydra"]["turns"]
        if version == 1:
            del config["orthrus"]["head_layers"]

    edit_config(copy, as_then)
    earlier, text = regvar.load(copy), "The room was dirty."
    assert [p.text for p in earlier.paraphrase(text)[0]] == [p.text for p in model.paraphrase(text)[0]] != []
    with pytest.raises(RegvarError, match="regvar train hydra"):
        earlier.steer(text)


def test_a_users_model_reopens_the_same_and_holds_none_of_their_text(topic_model, examples, copy):
    topic_model.save(copy)
    texts = examples.texts()[:5]
    assert [a.summary() for a in regvar.load(copy).analyze(texts)] == [a.summary() for a in topic_model.analyze(texts)]
    assert not (copy / "hydra.safetensors").exists()
    assert not any(text.encode() in file.read_bytes() for text in texts for file in copy.iterdir())


def flip_last_byte(folder):
    content = (folder / "orthrus.safetensors").read_bytes()
    (folder / "orthrus.safetensors").write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


@pytest.mark.parametrize(
    ("damage", "fix"),
    [
        (flip_last_byte, "does not match its hash.*download it again"),
        (lambda folder: (folder / "hydra.safetensors").unlink(), "hydra.safetensors is missing.*download it again"),
        (lambda folder: (folder / "config.json").write_text("{"), "damaged.*download it again"),
        (lambda folder: (folder / "config.json").write_text("[]"), "damaged.*download it again"),
        (lambda folder: edit_config(folder, lambda c: c["orthrus"].update(dim=7)), "damaged.*download it again"),
        (lambda folder: edit_config(folder, lambda c: c.update(regvar_format=99)), "Upgrade regvar"),
    ],
)
def test_a_damaged_checkpoint_gets_one_line_that_names_the_fix(copy, damage, fix):
    damage(copy)
    with pytest.raises(RegvarError, match=fix) as refusal:
        regvar.load(copy)
    assert "\n" not in str(refusal.value)


def test_a_mistyped_folder_is_named(tmp_path):
    with pytest.raises(RegvarError, match="neither a folder nor a Hub model"):
        regvar.load(tmp_path / "absent")


def test_an_unreachable_backbone_gets_one_line_that_names_the_fix(tmp_path):
    no_hub = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    result = subprocess.run(
        [sys.executable, "-m", "regvar", "analyze"], env=os.environ | no_hub, capture_output=True, text=True
    )
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "hf download intfloat/e5-small-v2" in line


def test_another_programs_folder_is_not_overwritten(model, tmp_path):
    (tmp_path / "config.json").write_text('{"theirs": true}')
    with pytest.raises(RegvarError, match="not a regvar checkpoint"):
        model.save(tmp_path)
    assert (tmp_path / "config.json").read_text() == '{"theirs": true}'


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    code = "import regvar.files as f; print(f.EXAMPLES, f.bundled('checkpoints/hydra.safetensors'), sep='\\n')"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).splitlines()
    assert found == [
        str(tmp_path / "regvar" / name) for name in ("assets/examples.csv", "checkpoints/hydra.safetensors")
    ]
    assert (tmp_path / "regvar/web/static/explore.js").exists()
