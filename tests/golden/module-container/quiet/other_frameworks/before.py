"""Keras and Paddle layers, and datasets, are no Modules."""
import paddle.nn as pnn
import torch
from tensorflow import keras


class Dense(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.layers = [keras.layers.Dense(4), keras.layers.Dense(4)]

    def call(self, x):
        return [layer(x) for layer in self.layers]


class Stack(pnn.Layer):
    def __init__(self):
        super().__init__()
        self.layers = [pnn.Linear(4, 4), pnn.Linear(4, 4)]

    def forward(self, x):
        return [layer(x) for layer in self.layers]


class Images(torch.utils.data.Dataset):
    def __init__(self):
        self.steps = [torch.nn.Linear(4, 4), torch.nn.Linear(4, 4)]

    def __call__(self, x):
        return [step(x) for step in self.steps]
