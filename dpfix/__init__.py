"""Make PyTorch models survive nn.DataParallel."""

__version__ = "0.1.0"
