import hashlib
import io
import json
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pytest
import torch
from conftest import ROOT
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

from regvar import RegvarError
from regvar.data import kotzias
from regvar.data.senteval import TASKS, Task, read_task
from regvar.evidence import generation, splits
from regvar.evidence.affect import read_lexicon
from regvar.evidence.claims import FAILS, HOLDS, claims, read_results
from regvar.evidence.display import PARTS, display
from regvar.evidence.fasttext_gain import distinct
from regvar.evidence.probes import Protocol, features, probe
from regvar.evidence.spread import mean_of
from regvar.files import EVIDENCE


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("REGVAR_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def small_kotzias(examples, tmp_path):
    rows = sorted(zip(examples.texts(), examples.labels(), strict=True), key=lambda row: len(row[0]))
    (folder := tmp_path / "kotzias").mkdir()
    for i, name in enumerate(kotzias.SHA256):
        (folder / name).write_text("".join(f"{text}\t{int(label == 'positive')}\n" for text, label in rows[i:300:3]))
    return folder


@pytest.fixture
def uci(small_kotzias, monkeypatch):
    """Serves the files as UCI does. Returns them, for a test to spoil, and the requests so far."""
    files, requests = {path.name: path.read_bytes() for path in small_kotzias.iterdir()}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
                for name, data in files.items():
                    archive.writestr(f"sentiment labelled sentences/{name}", data)
                    archive.writestr(f"__MACOSX/sentiment labelled sentences/._{name}", b"junk")
            self.send_response(200 if files else 404)
            self.end_headers()
            self.wfile.write(content.getvalue())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(kotzias, "URL", f"http://127.0.0.1:{server.server_port}/331.zip")
        monkeypatch.setattr(kotzias, "SHA256", {name: hashlib.sha256(data).hexdigest() for name, data in files.items()})
        yield files, requests
        server.shutdown()


def test_fetching_keeps_the_three_files_and_asks_only_once(uci, run, tmp_path):
    files, requests = uci
    for _ in range(2):
        assert run("data", "fetch", "kotzias") == (0, f"{tmp_path / 'cache' / 'kotzias'}\n")
    assert {path.name: path.read_bytes() for path in (tmp_path / "cache" / "kotzias").iterdir()} == files
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda files: files.update({"imdb_labelled.txt": b"Other text.\t1\n"}), "imdb_labelled.txt.*SHA-256 differs"),
        (lambda files: files.pop("yelp_labelled.txt"), "has no yelp_labelled.txt"),
        (dict.clear, "Cannot download.*--data-dir"),
    ],
)
def test_a_wrong_download_is_refused_whole_and_a_local_copy_serves(uci, spoil, cause, small_kotzias, tmp_path):
    spoil(uci[0])
    with pytest.raises(RegvarError, match=cause):
        kotzias.fetch_kotzias()
    assert not (tmp_path / "cache").exists()
    assert kotzias.is_published(kotzias.fetch_kotzias(small_kotzias)) and len(uci[1]) == 1


def test_the_papers_experiments_run_resume_and_hold_no_sentence(run, small_kotzias, examples, tmp_path, monkeypatch):
    command = ["evaluate", "paper", "--quick", "--data-dir", small_kotzias, "-o", tmp_path / "out"]
    assert run(*command)[0] == 0
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert not any(text in content for text in [*examples.texts(), str(tmp_path)] for content in written.values())

    results = read_results(tmp_path / "out")
    assert [part["id"] for part in display(results)["parts"]] == list(PARTS)[:-1]
    assert results["toy"]["made"]["command"] == "regvar evaluate paper --only toy --quick"
    assert results["toy"]["made"]["versions"]["torch"] and results["classification"]["seeds"] == [0, 1]
    default = results["classification"]["sets"]["yelp"]["recipes"]["default"]
    assert default["changed"]["orthrus"]["extreme"]["changed"] == 0 < default["changed"]["orthrus"]["extreme"]["rows"]
    methods = results["generation"]["methods"]
    assert methods["eda"]["guarded"]["covered"]["value"] < methods["eda"]["unguarded"]["covered"]["value"] == 1
    assert methods["raw"]["unguarded"]["fasttext"]["converged"]["all rows"]["all"]["gain"]["value"] == 0
    assert "regvar train gru" in results["generation"]["skipped"]["seq2seq"]

    monkeypatch.setattr(splits, "train_orthrus", None)  # nothing is trained a second time
    assert run(*command, "--only", "classification")[0] == 0
    assert (
        json.loads((tmp_path / "out" / "classification.json").read_text())["sets"] == results["classification"]["sets"]
    )

    monkeypatch.setattr(generation, "load_baseline", None)
    again = ["--only", "generation", "--keep-baselines"]
    assert run(*command, *again)[0] == 0
    rerun = read_results(tmp_path / "out")["generation"]
    assert (rerun["methods"], rerun["baselines_made"]) == (methods, results["generation"]["made"])
    shutil.copytree(EVIDENCE, tmp_path / "shipped")
    assert "has no baselines for these rows" in run(*command[:-1], tmp_path / "shipped", *again)[0]


@pytest.fixture
def small_senteval(examples, tmp_path):
    """With the quirks of the real files: Latin-1, a byte-order mark, CRLF, blank rows and stray quotes."""
    texts = {
        label: [t for t, own in zip(examples.texts(), examples.labels(), strict=True) if own == label][:12]
        for label in ("positive", "negative")
    }
    pairs = [
        (a, b, i % 2) for i, a in enumerate(texts["positive"]) for b in (a if i % 2 else f'"{texts["negative"][i]}', a)
    ]
    files = {}
    for stem in ("MR/rt-polarity", "CR/custrev", "MPQA/mpqa"):
        files |= {f"{stem}.pos": [*texts["positive"], ""], f"{stem}.neg": texts["negative"]}
    files |= {"SUBJ/subj.objective": texts["positive"], "SUBJ/subj.subjective": texts["negative"]}
    for part, sick in (("train", "train"), ("dev", "trial"), ("test", "test_annotated")):
        files[f"SST/binary/sentiment-{part}"] = [f"{t} \t{int(k == 'positive')}" for k in texts for t in texts[k]]
        files[f"SICK/SICK_{sick}.txt"] = [
            "id\ta\tb\tscore\tlabel",
            *(f"1\t{a}\t{b}\t{1 + 4 * (a == b)}\t{'NEC'[y + (a == b)]}\r" for a, b, y in pairs),
        ]
        files[f"STS/STSBenchmark/sts-{part}.csv"] = [f"g\tf\ty\t1\t{5.0 * (a == b)}\t{a}\t{b}" for a, b, _ in pairs]
        files[f"MRPC/msr_paraphrase_{part}.txt"] = [
            "\ufeffQuality\t1\t2\ta\tb",
            *(f"{int(a == b)}\t1\t2\t{a}\t{b}" for a, b, _ in pairs),
        ]
    for name in ("train_5500", "TREC_10"):
        files[f"TREC/{name}.label"] = [f"{k.upper()}:other {t} café ?" for k in texts for t in texts[k]]
    for name, lines in files.items():
        (path := tmp_path / "data" / "downstream" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            "".join(f"{line}\n" for line in lines).encode("latin-1" if "TREC" in name else "utf-8", "replace")
        )
    return tmp_path / "data"


def test_senteval_runs_every_encoder_on_every_task(run, small_senteval, tmp_path):
    assert [len(read_task(name, small_senteval).rows) for name in TASKS] == [25, 25, 25, 24, 72, 48, 72, 72, 48, 72]
    code, printed = run("evaluate", "senteval", "--quick", "--data-dir", small_senteval, "-o", tmp_path / "out")
    results = read_results(tmp_path / "out")
    scores = results["senteval"]["scores"]
    assert code == 0 and "SICK-R" in printed and len(scores) == 8
    assert all(list(own) == list(TASKS) and all(-100 <= s[0] <= 100 for s in own.values()) for own in scores.values())
    assert scores["z"]["SST2"][0] > 50 and list(results["senteval"]["sweep"]) == ["16", "64"]
    assert display(results)["parts"][0]["id"] == "senteval" and claims(results)
    (small_senteval / "downstream" / "CR" / "custrev.neg").unlink()
    assert "CR needs" in run("evaluate", "senteval", "--data-dir", small_senteval)[0]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_probe_scores_as_a_logistic_regression_does(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=2400)
    x = (15 * (np.eye(classes, 8)[y] + 0.6 * rng.normal(size=(len(y), 8)))).astype(np.float32)
    rows, vectors = [(("",), str(label)) for label in y], features([torch.from_numpy(x)])
    stock = 100 * LogisticRegression().fit(x[:1600], y[:1600]).score(x[1600:], y[1600:])
    for task in (
        Task(rows[:1300], rows[1300:1600], rows[1600:]),
        Task(rows[:1600], [], rows[1600:]),
        Task(rows, [], []),
    ):
        assert probe(task, vectors, Protocol(4, 1), 0) == pytest.approx(stock, abs=3.5)


def test_the_probe_learns_relatedness_and_never_sees_its_test_rows():
    rng = np.random.default_rng(0)
    x = torch.tensor(rng.normal(size=(600, 4)), dtype=torch.float32)
    rows = [(("", ""), float(score)) for score in 3 + 2 * x[:, 0].tanh()]
    assert probe(Task(rows[:400], rows[400:500], rows[500:]), features([3 * x]), Protocol(max_rounds=4), 0) > 90
    noise = [(("",), str(label)) for label in rng.integers(2, size=300)]
    assert probe(Task(noise, [], []), features([10 * torch.eye(300)]), Protocol(3, 1), 0) < 60


def test_distinct_n_is_counted_on_equally_many_words():
    few, many = ["one two three"] * 4, ["one two three"] * 400
    assert distinct(few, 1, 12, 2)["value"] == distinct(many, 1, 12, 2)["value"] == 0.25
    assert distinct(many, 2, 12, 2)["value"] == 0.25 and distinct(few, 1, 13, 2)["value"] is None


def test_overlapping_splits_get_a_wider_interval():
    assert mean_of([1, 2, 3, None])["interval"] == pytest.approx([2 - 2.484, 2 + 2.484], abs=1e-3)
    assert mean_of([1, 2, 3], overlap=1)["interval"] == pytest.approx([2 - 4.968, 2 + 4.968], abs=1e-3)


def test_both_layouts_of_the_nrc_lexicon_are_read(tmp_path):
    (tmp_path / "old.txt").write_text("A notice\n\nterm\tscore\tAffectDimension\nblorp\t0.8\tanger\nblorp\t0.3\tjoy\n")
    (tmp_path / "new.txt").write_text("blorp\tanger\t0.800\r\nblorp\tjoy\t0.3\r\nzib\tsurprise\t0.9\r\n")
    assert read_lexicon(tmp_path / "old.txt") == read_lexicon(tmp_path / "new.txt") == {"blorp": -0.8}
    with pytest.raises(RegvarError, match="no line with a word"):
        read_lexicon(ROOT / "LICENSE")


def test_a_verdict_follows_its_figures():
    results = read_results(EVIDENCE)
    for interval, verdict in (([0.01, 0.2], HOLDS), ([-0.01, 0.2], FAILS)):
        results["toy"]["gain_in_balance"]["interval"] = interval
        assert claims(results)[0].verdict == verdict


def test_the_docs_give_the_verdicts_of_the_shipped_results(run):
    assert run("evaluate", "claims")[1] in (ROOT / "docs" / "evidence.md").read_text()


def test_the_page_needs_no_model():
    check = (
        "import sys; from regvar.evidence import claims, display; from regvar.files import EVIDENCE;"
        "display.display(claims.read_results(EVIDENCE)); assert not {'torch', 'plotly', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_reader_sees_each_verdict_figure_and_source(visit, server):
    page = visit()
    page.get_by_role("link", name="Evidence").first.click()
    expect(page.locator(".claim")).to_have_count(len(claims(read_results(EVIDENCE))))
    for plot in page.locator(".plot").all():
        plot.scroll_into_view_if_needed()
        expect(plot.locator(".main-svg").first).to_be_visible()
    for part in PARTS:
        origin = page.locator(f"#{part} .origin")
        made = httpx.get(server + origin.get_by_role("link").first.get_attribute("href")).json()["made"]
        expect(origin.locator("code")).to_have_text(made["command"])

    requests, plot = [], page.locator("#prior .plot").first
    page.on("request", lambda request: requests.append(request.url))
    before = plot.screenshot()
    page.get_by_label("δ").press("Home")
    expect(page.locator("#prior output")).to_have_text("δ = 0.1")
    assert plot.screenshot() != before and not requests
    assert httpx.get(f"{server}api/evidence/opening.json").status_code == 404
