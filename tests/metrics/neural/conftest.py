import os

import pytest

# Test processes already fill the cores, and threads that wait for each other are then very slow.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def tokens_run(monkeypatch):
    """The token ids of each batch that any network embeds."""
    import torch

    batches = []
    forward = torch.nn.Embedding.forward

    def counting(self, ids):
        if self.num_embeddings > 20_000:  # words, not positions
            batches.append(ids)
        return forward(self, ids)

    monkeypatch.setattr(torch.nn.Embedding, "forward", counting)
    return batches


@pytest.fixture(scope="session")
def inference_model(tmp_path_factory):
    """A real encoder under a seeded head, with its labels in an unusual order."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    encoder = "cross-encoder/ms-marco-MiniLM-L6-v2"
    folder = tmp_path_factory.mktemp("inference")
    torch.manual_seed(1)
    network = AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label={0: "Entailment", 1: "Contradiction", 2: "Neutral"}, ignore_mismatched_sizes=True
    )
    network.classifier.weight.data *= 10
    network.save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return folder
