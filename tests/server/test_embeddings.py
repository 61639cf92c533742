"""Long texts at `/v1/embeddings`, on a stand-in for the engine."""

import math

import openai
import pytest

from weebill.engine import embedder
from weebill.models.catalogue import EMBEDDERS
from weebill.server import embeddings

WORDS = ["cat", "tax"]


class Engine:
    """A token is a word, and a vector counts the two words."""

    async def request(self, path, body):
        if path == "/tokenize":
            return {"tokens": self.tokens(body["content"])}
        inputs = [self.tokens(each) if isinstance(each, str) else each for each in body["input"]]
        assert all(len(each) <= 256 and (each[0], each[-1]) == (8, 9) for each in inputs)
        counts = [(each.count(0), each.count(1)) for each in inputs]
        data = [{"embedding": [n / math.hypot(*pair) for n in pair]} for pair in counts]
        return {"data": data, "usage": {"prompt_tokens": sum(map(len, inputs))}}

    def tokens(self, text):
        return [8, *map(WORDS.index, text.split()), 9]


@pytest.fixture
def embed(connect, monkeypatch):
    async def opened(name):
        return embedder.EmbeddedEmbedder(EMBEDDERS[name], None)

    monkeypatch.setattr(embedder, "link_to", lambda *_: Engine())
    monkeypatch.setattr(embeddings, "open_embedder", opened)
    client = connect(models="minilm")
    return lambda *texts: client.embeddings.create(
        model="minilm", input=list(texts), encoding_format="float"
    )


def test_the_end_of_a_long_text_counts_as_much_as_its_start(embed):
    answer = embed("cat", "cat " * 254 * 3 + "tax " * 254 * 4, "tax")
    vectors = [each.embedding for each in answer.data]
    assert vectors == [[1, 0], pytest.approx([0.6, 0.8]), [0, 1]]
    assert answer.usage.prompt_tokens == 3 + 7 * 256 + 3


def test_a_text_past_the_limit_is_refused(embed):
    with pytest.raises(openai.BadRequestError, match="32,004 characters"):
        embed("cat", "cat " * 8001)
