"""An epoch of PyTorch on the network of of_steps.py, with a sparse EmbeddingBag and SparseAdam."""

import sys

import h5py
import torch
import torch.nn.functional as F
from peer_data import serve

BATCH = 100


def finetuning(path, hidden):
    with h5py.File(path) as file:
        rows, columns = file["train/words"].attrs["shape"]
        words = torch.from_numpy(file["train/words/indices"][:]).long().view(rows, -1)
        classes = torch.from_numpy(file["train/class"][:]).long()
    bag = torch.nn.EmbeddingBag(columns, hidden, mode="sum", sparse=True)
    torch.nn.init.normal_(bag.weight, std=0.01)
    bias = torch.nn.Parameter(torch.zeros(hidden))
    upper = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Linear(hidden, hidden), torch.nn.Linear(hidden, 10))
    optimisers = torch.optim.SparseAdam(bag.parameters()), torch.optim.AdamW([bias, *upper.parameters()], fused=True)

    def step(batch):
        loss = F.cross_entropy(upper(bag(words[batch]) + bias), classes[batch])
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    return {"finetune": lambda: sum(map(step, torch.randperm(rows).split(BATCH))) * BATCH / rows}


torch.set_num_threads(2)
torch.set_flush_denormal(True)
serve({"sparse": lambda: finetuning(sys.argv[1], int(sys.argv[2]))})
