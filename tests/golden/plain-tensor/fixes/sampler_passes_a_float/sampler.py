class Euler:
    def __init__(self, velocity, steps):
        self.velocity, self.steps = velocity, steps

    def run(self):
        position = 0
        for i in range(self.steps):
            position = position + self.velocity(i / self.steps) / self.steps
        return position
