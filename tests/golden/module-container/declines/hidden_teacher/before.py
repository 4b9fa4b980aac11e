"""The input is sent to self.device for a frozen teacher that is hidden in a list, and the result is brought back."""
import torch
import torch.nn as nn
from dpfix.verify import two_devices


class Student(nn.Module):
    def __init__(self, teacher, device):
        super().__init__()
        self.device = device
        self.teacher = [teacher]  # hidden from state_dict, one copy on the main GPU
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        with torch.no_grad():
            soft = self.teacher[0](x.to(self.device)).to(x.device)
        return self.fc(x) - soft


def build():
    device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
    teacher = nn.Linear(4, 4).to(device).eval()
    return Student(teacher, device).to(device)


def check(model):
    with two_devices():
        torch.manual_seed(0)
        net = build().cuda()
        out = nn.DataParallel(net)(torch.arange(16.0).view(4, 4).cuda())
        return [round(v, 3) for v in out.flatten().tolist()]


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
