import math

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

import textgauge

MODEL = "distilbert/distilgpt2"
TEXTS = ["The ferry leaves at noon, and it comes back before the shops close.", "noon at leaves ferry The"]


@pytest.fixture(scope="module")
def network():
    return AutoModelForCausalLM.from_pretrained(MODEL).eval().requires_grad_(False)


@pytest.fixture(scope="module")
def tokens():
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    return lambda text: tokenizer(text, return_tensors="pt")["input_ids"]


def scored(options="", texts=TEXTS, **more):
    (result,) = textgauge.score(texts, metrics=f"perplexity:model={MODEL}{options}", **more).values()
    return result


@pytest.mark.parametrize(("options", "start"), [("", ""), (":start_token=true", "<|endoftext|>")])
def test_it_is_the_exponential_of_the_models_own_loss(network, tokens, options, start):
    losses = [network(ids, labels=ids).loss.item() for ids in (tokens(start + text) for text in TEXTS)]
    assert scored(options).segments == pytest.approx([math.exp(loss) for loss in losses], rel=1e-4)
    assert scored(f"{options}:measure=loss").segments == pytest.approx(losses, abs=1e-4)


@pytest.mark.parametrize(("window", "stride"), [(6, 3), (5, 4), (4, 1)])
def test_the_window_slides(network, tokens, window, stride):
    ids = tokens(TEXTS[0])[0]
    losses = []
    for position in range(1, len(ids)):
        begin = next(begin for begin in range(0, len(ids), stride) if position < begin + window)
        losses.append(-network(ids[None, begin:position]).logits[0, -1].log_softmax(0)[ids[position]].item())
    expected = math.exp(sum(losses) / len(losses))
    assert scored(f":window={window}:stride={stride}").segments[0] == pytest.approx(expected, rel=1e-4)


def test_blank_text_is_a_blind_guess_and_one_token_follows_the_start(network, tokens):
    ids = tokens("<|endoftext|>Yes")
    single = network(ids, labels=ids).loss.exp().item()
    assert scored(texts=["", "Yes"]).segments == pytest.approx([50_257, single], rel=1e-4)
    assert scored(":original=true", ["", "Yes"]).segments == pytest.approx([999, 1])


def test_a_masked_model_is_refused():
    with pytest.raises(textgauge.InputError, match="not a causal language model"):
        textgauge.score(TEXTS, metrics="perplexity:model=sentence-transformers/all-MiniLM-L6-v2")


def test_an_english_model_warns_of_other_languages():
    assert any("knows English" in warning for warning in scored(language="de").warnings)
