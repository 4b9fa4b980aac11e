from before import Net

class Restoring(Net):
    def forward(self, x):
        return super().forward(x) + self.mean
