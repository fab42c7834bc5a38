import gzip

import numpy as np

TEXTS = [
    "Win cash now, win big!",
    "Free cash prize £100",
    "Lunch at noon?",
    'See you at "lunch", Zoë',
    "Call mum now",
]
LABELS = ["spam", "spam", "ham", "ham", "ham"]
NEW = ["win a free lunch", "cash cash now", "see you soon", ""]


def random_corpus(count, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=count)
    texts = [
        " ".join(f"Wörd{n + label}" for n in rng.zipf(1.6, rng.integers(12))) for label in labels
    ]
    return texts, labels


def sms_spam(data):
    text = gzip.decompress((data / "text/sms_spam/SMSSpamCollection.gz").read_bytes()).decode()
    labels, texts = zip(*(line.split("\t", 1) for line in text.split("\n") if line), strict=True)
    return [text.rstrip("\r") for text in texts], list(labels)
