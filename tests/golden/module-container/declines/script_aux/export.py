import torch
from before import Net

if __name__ == "__main__":
    torch.jit.script(Net().eval()).save("net.pt")
