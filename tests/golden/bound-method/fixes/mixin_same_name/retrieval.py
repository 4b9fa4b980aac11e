from before import Net
from mixins import EmbeddingMixin


class Retriever(EmbeddingMixin, Net):
    pass
