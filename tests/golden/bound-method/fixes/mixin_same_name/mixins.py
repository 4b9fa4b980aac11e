class EmbeddingMixin:
    def pool(self, x):
        """The default, for models that have no pooling of their own."""
        return x.mean(1)

    def embed(self, x):
        return self(x).detach()
