class Iterator:
    def __init__(self, data, batch_size):
        self.data, self.batch_size = data, batch_size

    def __iter__(self):
        return iter(self.data.split(self.batch_size))
