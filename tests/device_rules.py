"""Expressions with what CUDA makes of them, to be run on the simulation and on a real GPU."""

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import rnn

# Each gives its result's device, or "raises". The `other` tensors are on a second GPU.
ONE_GPU = {
    "gpu + gpu": "cuda:0",
    "gpu + host": "raises",
    "host @ gpu": "raises",
    "gpu + host.sum()": "cuda:0",
    "host.sum() * gpu": "cuda:0",
    "host + gpu.sum()": "raises",
    "host.sum().add_(gpu.sum())": "raises",
    "gpu.add_(host.sum())": "cuda:0",
    "torch.add(gpu, other=host)": "raises",
    "torch.cat([gpu, host])": "raises",
    "torch.stack([gpu.sum(), host.sum()])": "raises",
    "torch.where(host > 0, gpu, gpu)": "raises",
    "F.conv1d(gpu[None], host[..., None])": "raises",
    "F.embedding(index, gpu)": "raises",
    "gpu[index]": "cuda:0",
    "gpu[:, index.cuda()]": "cuda:0",
    "gpu[host > 0]": "cuda:0",
    "host[index.cuda()]": "raises",
    "host[index.cuda()[0]]": "cpu",
    "gpu.index_select(0, index)": "raises",
    "gpu.__setitem__(0, host[0]) or gpu": "cuda:0",
    "gpu.__setitem__(index, host) or gpu": "raises",
    "gpu.copy_(host)": "cuda:0",
    "host.copy_(gpu)": "cpu",
    "host.expand_as(gpu)": "cpu",
    "gpu.t()[0].detach().data": "cuda:0",
    "nn.Parameter(gpu)": "cuda:0",
    "host.to(gpu)": "cuda:0",
    "host.to(0)": "cuda:0",
    "host.to(device='cuda', dtype=torch.float64)": "cuda:0",
    "host.type_as(gpu)": "cuda:0",
    "host.type(gpu.type())": "cuda:0",
    "gpu.type(torch.FloatTensor)": "cpu",
    "gpu.type(torch.float64)": "cuda:0",
    "gpu.to(torch.float64)": "cuda:0",
    "gpu.cpu()": "cpu",
    "(host.cuda(), host)[1]": "cpu",
    "gpu.numpy()": "raises",
    "gpu.new(3)": "cuda:0",
    "gpu.new_tensor([1.0])": "cuda:0",
    "gpu.new_zeros(2, device='cpu')": "cpu",
    "torch.zeros_like(gpu)": "cuda:0",
    "torch.zeros(2, device=gpu.device)": "cuda:0",
    "torch.cuda.FloatTensor(2)": "cuda:0",
    "torch.arange(index.cuda()[1])": "cpu",
    "torch.tensor([gpu.sum(), gpu.sum()])": "cpu",
    "torch.as_tensor(gpu)": "cuda:0",
    "(torch.as_tensor(host, device='cuda'), host)[1]": "cpu",
    "torch.histc(index.cuda(), bins=2)": "cuda:0",
    "gpu.to_sparse()": "cuda:0",
    "pack(gpu, index + 1).data": "cuda:0",
    "pack(gpu, index + 1).batch_sizes": "cpu",
    "pack(gpu, index.cuda() + 1)": "raises",
    "rnn.pad_packed_sequence(nn.LSTM(1, 2).cuda()(pack(gpu, index + 1))[0])[0]": "cuda:0",
    "rnn.pad_packed_sequence(pack(gpu, index + 1))[1]": "cpu",
}
TWO_GPUS = {
    "other + other": "cuda:1",
    "gpu + other": "raises",
    "other + gpu.sum()": "raises",
    "other[index.to(0)]": "raises",
    "other.copy_(gpu)": "cuda:1",
    "gpu.type_as(other)": "cuda:1",
    "other.type(torch.cuda.DoubleTensor)": "cuda:1",
    "other.cuda()": "cuda:0",
}


def pack(rows, lengths):
    return rnn.pack_padded_sequence(rows[..., None], lengths, True, enforce_sorted=False)


def outcome(expression: str) -> str:
    names = {"torch": torch, "nn": nn, "F": F, "rnn": rnn, "pack": pack}
    names.update(host=torch.ones(2, 2), gpu=torch.ones(2, 2).cuda(), index=torch.arange(2))
    if expression in TWO_GPUS:
        names["other"] = torch.ones(2, 2).cuda(1)
    try:
        return str(eval(expression, names).device)
    except (RuntimeError, TypeError):
        return "raises"
