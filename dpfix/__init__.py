"""Make PyTorch models survive nn.DataParallel."""

__version__ = "0.2.0"
