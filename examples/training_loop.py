"""A Scorer as the reward and as the validation metric of a training loop. The texts are made up.

python examples/training_loop.py

The model is a table of word translations, trained by REINFORCE. It sees rewards, never a reference.
"""

import numpy as np

import textgauge

TRAINING = {
    "die Fähre kommt heute": "the ferry comes today",
    "die Katze schläft draußen": "the cat sleeps outside",
    "eine Katze wartet heute": "a cat waits today",
    "eine Fähre wartet draußen": "a ferry waits outside",
    "die Ärztin schläft heute": "the doctor sleeps today",
    "eine Ärztin kommt draußen": "a doctor comes outside",
}
VALIDATION = {
    "die Ärztin wartet draußen": "the doctor waits outside",
    "eine Katze kommt heute": "a cat comes today",
    "die Fähre wartet heute": "the ferry waits today",
}
SOURCE_WORDS = sorted({word for text in TRAINING for word in text.split()})
TARGET_WORDS = np.array(sorted({word for text in TRAINING.values() for word in text.split()}))
STEPS, BATCH, SAMPLES, LEARNING_RATE = 200, 4, 16, 0.5


def encoded(sources):
    return np.array([[SOURCE_WORDS.index(word) for word in text.split()] for text in sources])


def decoded(words):
    return [" ".join(row) for row in TARGET_WORDS[words]]


def train():
    # Made once, outside the loop: the references are tokenized here and never again.
    reward = textgauge.Scorer(references=list(TRAINING.values()), metrics=["chrf"])
    validate = textgauge.Scorer(references=list(VALIDATION.values()), metrics=["bleu"], language="en")

    rng = np.random.default_rng(0)
    sources = encoded(TRAINING)
    logits = np.zeros((len(SOURCE_WORDS), len(TARGET_WORDS)))
    best_score, best_logits = -1, logits
    for step in range(STEPS + 1):
        if step % 25 == 0:
            score = validate(decoded(logits[encoded(VALIDATION)].argmax(axis=-1)))["bleu"].score
            print(f"step {step:3}: validation BLEU {score:5.1f}")
            if score > best_score:
                best_score, best_logits = score, logits.copy()

        # `indices` tells the Scorer which segment each sample translates.
        indices = rng.choice(len(sources), BATCH, replace=False).repeat(SAMPLES)
        batch_logits = logits[sources[indices]]
        samples = (batch_logits + rng.gumbel(size=batch_logits.shape)).argmax(axis=-1)
        rewards = np.reshape(reward(decoded(samples), indices=indices)["chrf"].segments, (BATCH, SAMPLES))

        # Each sample is compared with the others for the same source.
        advantages = (rewards - rewards.mean(axis=1, keepdims=True)).reshape(-1, 1, 1) / 100
        chances = np.exp(batch_logits) / np.exp(batch_logits).sum(axis=-1, keepdims=True)
        gradients = advantages * (np.eye(len(TARGET_WORDS))[samples] - chances)
        np.add.at(logits, sources[indices], LEARNING_RATE * gradients)
    return best_logits


if __name__ == "__main__":
    print(*decoded(train()[encoded(VALIDATION)].argmax(axis=-1)), sep="\n")
