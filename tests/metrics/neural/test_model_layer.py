"""What all neural metrics share: finding models, signatures, batches and the cache."""

import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    GPT2Config,
    GPT2ForSequenceClassification,
    GPT2LMHeadModel,
)

import textgauge
from textgauge.io.progress import listening
from textgauge.metrics.neural import cache
from textgauge.metrics.neural.comet import Comet
from textgauge.models import checkpoints, loading
from textgauge.models.batching import length_batches
from textgauge.models.checkpoints import locate
from textgauge.tuning.features import input_files

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
DECODER = "distilbert/distilgpt2"


def scored(metric, outputs=("a boat",)):
    (result,) = textgauge.score(outputs, references=["the ferry"] * len(outputs), metrics=[metric]).values()
    return result


@pytest.fixture
def folder(tmp_path):
    AutoModelForSequenceClassification.from_pretrained(MODEL).save_pretrained(tmp_path / "model")
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(tmp_path / "model")
    return tmp_path / "model"


def test_the_signature_has_the_revision_and_repeats_the_run():
    result = scored(f"bleurt:model={MODEL}")
    assert re.match(rf"bleurt:model={MODEL}:revision=[0-9a-f]{{40}}:", result.signature)
    again = scored(result.signature)
    assert (again.score, again.signature, again.warnings) == (result.score, result.signature, ())


def test_changed_weights_in_a_folder_are_noticed(folder):
    before = scored(f"bleurt:model={folder}")
    network = AutoModelForSequenceClassification.from_pretrained(MODEL)
    network.classifier.bias.data += 1
    network.save_pretrained(folder)
    after = scored(before.signature)
    assert after.score == pytest.approx(before.score + 1, abs=1e-4)
    assert "model_version differs" in after.warnings[0]


def test_a_model_without_its_head_is_refused_not_filled_at_random(folder):
    AutoModel.from_pretrained(MODEL).save_pretrained(folder)
    with pytest.raises(textgauge.InputError, match=r"no weights for classifier\.bias"):
        scored(f"bleurt:model={folder}")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "there is no config.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot be had"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "tokenizer"),
        (shutil.rmtree, "neither a folder nor a name"),
    ],
)
def test_a_damaged_folder_gets_one_line(folder, damage, message, run, write):
    damage(folder)
    result = run("score", write("o", "a"), "-r", write("r", "b"), "-m", f"bleurt:model={folder}", status=2)
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_models_own_code_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(textgauge.InputError, match="needs code of its own"):
        scored(f"bleurt:model={tmp_path}")
    assert not (tmp_path / "ran").exists()


def command(write, metric, *, before="", **environment):
    files = ["score", write("o", "a"), "-r", write("r", "b"), "-m", metric]
    code = f"import sys; {before}from textgauge.cli import main; main()"
    arguments = [sys.executable, "-c", code, *files]
    return subprocess.run(arguments, capture_output=True, text=True, env=os.environ | environment)


def test_a_model_that_the_hub_lacks_gets_one_line(write):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        do_GET = do_HEAD

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        absent = command(write, "bleurt:model=no/such", HF_ENDPOINT=address, NO_PROXY="127.0.0.1")
        server.shutdown()
    offline = command(write, "bleurt:model=no/such", HF_HUB_OFFLINE="1")
    for result, cause in ((absent, "the hub does not have it"), (offline, "cannot be reached")):
        assert (result.returncode, result.stderr.count("\n")) == (2, 1)
        assert cause in result.stderr


def test_without_the_extra_only_neural_metrics_fail(write):
    hidden = "sys.modules.update(torch=None, transformers=None, huggingface_hub=None); "
    assert "pip install '.[neural]'" in command(write, "perplexity", before=hidden).stderr
    assert (
        command(write, "chrf", before=f"{hidden}import textgauge; textgauge.list_metrics(); ").returncode == 0
    )


@pytest.mark.parametrize("metric", ["bertscore", "comet", "gauge"])
def test_a_release_of_transformers_that_tokenizes_wrongly_is_refused(metric, monkeypatch):
    monkeypatch.setattr("transformers.__version__", "5.2.0")
    with pytest.raises(textgauge.InputError, match=r"Transformers 5\.3 or newer, but 5\.2\.0 is installed"):
        scored(metric)


@pytest.mark.parametrize(
    "metric", [f"bleurt:model={MODEL}", f"bertscore:model={MODEL}:layer=1", f"perplexity:model={DECODER}"]
)
def test_the_cache_and_the_signature_cover_the_tokenizer(metric, empty_cache, monkeypatch):
    """The same files give another tokenizer, as they do under some releases of Transformers."""
    from tokenizers import normalizers

    def forget():
        for function in (loading.load_tokenizer, loading.tokenizer_digest, loading.cache_identity):
            function.cache_clear()

    def other_tokenizer(*arguments, **options):
        tokenizer = usual_tokenizer(*arguments, **options)
        tokenizer.backend_tokenizer.normalizer = normalizers.Replace("boat", "ship")
        return tokenizer

    usual_tokenizer, before, ship = AutoTokenizer.from_pretrained, scored(metric), scored(metric, ["a ship"])
    monkeypatch.setattr(AutoTokenizer, "from_pretrained", other_tokenizer)
    forget()
    try:
        after = scored(before.signature)
    finally:
        forget()
    assert after.score == pytest.approx(ship.score, rel=1e-5) != before.score
    assert "tokenizer_version differs" in after.warnings[0]


@pytest.mark.parametrize(
    ("metric", "licence", "announced"),
    [
        ("comet-qe", None, True),
        ("bleurt:model=some/model", "cc-by-nc-4.0", True),
        ("bleurt:model=some/model", "apache-2.0", False),
    ],
)
def test_a_non_commercial_licence_is_said_before_the_weights_are_fetched(
    metric, licence, announced, tmp_path, monkeypatch, capsys
):
    (tmp_path / "README.md").write_text(f"---\nlicense: {licence}\n---\n")

    def download(name, file, revision):
        if file not in ("config.json", "README.md"):
            raise checkpoints.ModelUnavailable("gated")
        return tmp_path / file

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoints, "_download", download)
    monkeypatch.setattr(checkpoints, "_commit", checkpoints._commit.__wrapped__)
    monkeypatch.setattr(loading, "_pretrained", lambda *_, **__: download("", "model.safetensors", None))
    with pytest.raises(textgauge.InputError, match="gated"):
        textgauge.score(["a boat"], references=["the ferry"], sources=["die Fähre"], metrics=[metric])
    assert ("non-commercial" in capsys.readouterr().err) == announced


def test_a_pair_is_run_once_across_systems_metrics_and_runs(empty_cache, tokens_run):
    systems = {"one": ["a boat", "a ship"], "two": ["a boat", "a raft"]}
    metrics = [f"bleurt:model={MODEL}", f"similarity:model={MODEL}"]
    textgauge.score_systems(systems, references=["the ferry"] * 2, metrics=metrics)
    cache._cache.cache_clear()
    scored(metrics[0], ["a raft", "a barge"])
    assert [len(batch) for batch in tokens_run] == [3, 1]


def test_the_cache_can_be_kept_off_the_disk(empty_cache, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_NEURAL_CACHE", "off")
    scored(f"bleurt:model={MODEL}", ["a tug"])
    assert not empty_cache.exists()


def test_the_benchmark_without_its_cache_keeps_that_of_models_off_the_disk_too(
    empty_cache, tokens_run, run, write
):
    rows = [{"hypothesis": f"{n} tugs", "references": ["the ferry"], "score": n} for n in range(5)]
    command = ["bench", "run", write("own.jsonl", *map(json.dumps, rows)), "-m", f"bleurt:model={MODEL}"]
    run(*command, "--no-cache")
    assert not empty_cache.exists()
    run(*command)
    cache._cache.cache_clear()
    tokens_run.clear()
    textgauge.score(["0 tugs"], references=["the ferry"], metrics=f"bleurt:model={MODEL}:truncate=true")
    assert not tokens_run


@pytest.mark.parametrize(
    "metric",
    [f"bleurt:model={MODEL}", f"bertscore:model={MODEL}:layer=1:idf=true", f"perplexity:model={DECODER}"],
)
def test_a_lone_surrogate_is_read_as_the_replacement_character(metric):
    def scores(mark):
        texts = {"references": [f"the {mark} ferry", "a ship"], "metrics": [metric]}
        return textgauge.score([f"a {mark} boat", "a raft"], **texts)[metric].score

    assert scores("\udcff") == pytest.approx(scores("\ufffd"), rel=1e-5)


def tiny_decoder(kind, folder, *, gain=1.0, **settings):
    torch.manual_seed(0)
    network = kind(GPT2Config(n_layer=1, n_embd=8, n_head=1, num_labels=1, **settings)).eval()
    network.transformer.ln_f.weight.data *= gain
    network.save_pretrained(folder)
    AutoTokenizer.from_pretrained(DECODER).save_pretrained(folder)
    return network


@pytest.mark.parametrize("pad_id", [None, 50256])
def test_a_decoder_scores_pairs_although_its_tokenizer_has_no_padding(tmp_path, pad_id):
    network = tiny_decoder(GPT2ForSequenceClassification, tmp_path, pad_token_id=pad_id)
    tokenizer, outputs = AutoTokenizer.from_pretrained(DECODER), ["a boat", "a big and very old ship"]
    alone = [network(**tokenizer("the ferry", text, return_tensors="pt")).logits.item() for text in outputs]
    assert scored(f"bleurt:model={tmp_path}", outputs).score == pytest.approx(np.mean(alone), abs=1e-6)


def test_what_is_not_a_number_is_refused_and_not_cached(tmp_path, empty_cache):
    tiny_decoder(GPT2LMHeadModel, tmp_path / "model", gain=float("nan"))
    with pytest.raises(textgauge.InputError, match=r"the model .* gave NaN or infinity"):
        scored(f"perplexity:model={tmp_path / 'model'}")
    assert not empty_cache.exists()


def test_a_perplexity_that_would_overflow_is_refused_in_favour_of_the_loss(tmp_path):
    tiny_decoder(GPT2LMHeadModel, tmp_path, gain=1e6)
    with pytest.raises(textgauge.InputError, match="add measure=loss"):
        scored(f"perplexity:model={tmp_path}")
    assert scored(f"perplexity:model={tmp_path}:measure=loss").score > np.log(sys.float_info.max)


def test_the_list_of_metrics_heeds_options_that_change_the_direction():
    plain, irrelevancy, misspelt = textgauge.list_metrics(["nubia", "nubia:measure=irrelevancy", "nubia:x=1"])
    assert (plain.higher_is_better, plain.bounds) == (misspelt.higher_is_better, misspelt.bounds)
    assert (plain.higher_is_better, irrelevancy.higher_is_better) == (True, False)
    assert irrelevancy.bounds == (0, 100)


def test_a_tuned_file_keeps_track_of_comets_own_files(tmp_path):
    (weights := tmp_path / "model.ckpt").touch()
    assert input_files(Comet()) == {}
    local_metric = Comet(model=str(weights), encoder=str(tmp_path))
    assert input_files(local_metric) == {"model": str(weights.resolve()), "encoder": str(tmp_path.resolve())}


def test_an_interrupted_run_resumes_and_shows_its_steps(empty_cache):
    def lengths(texts):
        for index in reversed(range(len(texts))):
            if texts[index] == "bb" and not steps:
                raise KeyboardInterrupt
            yield [index], np.array([[len(texts[index])]])

    steps, texts = [], ["a", "bb", "ccc", "a", "dddd"]
    with pytest.raises(KeyboardInterrupt):
        cache.cached_rows("lengths", texts, lengths, work="counting")
    cache._cache.cache_clear()
    with listening(lambda *step: steps.append(step)):
        rows = cache.cached_rows("lengths", texts, lengths, work="counting")
    assert rows[:, 0].tolist() == [1, 2, 3, 1, 4]
    assert steps == [("by counting", done, 2) for done in range(3)]


@given(st.lists(st.integers(1, 2000), max_size=200))
def test_batches_hold_everything_once_and_stay_small(lengths):
    batches = list(length_batches(lengths, torch.device("cpu")))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 1024 for batch in batches)


def test_a_download_reports_its_megabytes(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    steps = []
    with listening(lambda *step: steps.append(step)):
        size = locate("FacebookAI/xlm-roberta-base").file("tokenizer.json").stat().st_size // 10**6
    assert size > 1
    assert steps[-1] == ("MB of FacebookAI/xlm-roberta-base downloaded", size, size)
