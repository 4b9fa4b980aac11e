"""What PyTorch code does with its values. Rules ask through `facts.Facts`."""
