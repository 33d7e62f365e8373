"""Steps A, B and C, the default network and MMH in PyTorch, with manywing's default settings.

Usage: peer_torch.py DATA (float32 | bfloat16) [(cpu | cuda | graphs) BATCH HIDDEN]. A GPU takes float32 as TF32.
CD is written in place with both phases in one product, which in float32 goes straight into the velocity.
In bfloat16 the rows, the activations and a copy of each array are kept in that type, so nothing else is converted.
"""

import sys
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from peer_data import REAL, read_network, read_views, serve

DATA = Path(sys.argv[1])
PRECISION = torch.bfloat16 if sys.argv[2] == "bfloat16" else torch.float32
WAY, BATCH, HIDDEN = (sys.argv[3], *map(int, sys.argv[4:])) if sys.argv[3:] else ("cpu", 100, 200)
DEVICE = "cpu" if WAY == "cpu" else "cuda"
TOPICS = 20
IS_ROUNDED = PRECISION is not torch.float32
FUSES_GRADIENT = not IS_ROUNDED
BRANCHES = [torch.cuda.Stream() for _ in range(8 if WAY == "graphs" else 0)]


def tensors(arrays):
    return {name: torch.as_tensor(values, device=DEVICE) for name, values in arrays.items()}


def batches(rows):
    return torch.randperm(len(rows), device=DEVICE).split(BATCH)


def as_graph(step):
    """A step with the same arguments, which replays as a CUDA graph."""
    places, graph, stream = torch.zeros(BATCH, dtype=torch.long), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step(places)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        step(places)

    def replay(batch):
        places.copy_(batch)
        graph.replay()

    replay.step = step  # The graph uses its tensors.
    return replay


def epoch_of(step, rows):
    """`step` takes the places of a batch, and gives its loss."""
    total = torch.zeros(())

    def add_loss(batch):
        total.add_(step(batch))

    take = as_graph(add_loss) if WAY == "graphs" else add_loss

    def epoch():
        total.zero_()
        for batch in batches(rows):
            take(batch)
        return total.item() / len(rows)

    return epoch


def side_by_side(jobs):
    """In a graph, each has a branch of its own."""
    if WAY != "graphs" or len(jobs) == 1:
        return [job() for job in jobs]
    trunk, results = torch.cuda.current_stream(), []
    for job, branch in zip(jobs, BRANCHES, strict=False):
        branch.wait_stream(trunk)
        with torch.cuda.stream(branch):
            results.append(job())
    for branch in BRANCHES[: len(jobs)]:
        trunk.wait_stream(branch)
    return results


def carve(shapes, dtype=torch.float32):
    flat = torch.zeros(sum(torch.Size(shape).numel() for shape in shapes), dtype=dtype)
    parts = flat.split([torch.Size(shape).numel() for shape in shapes])
    return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]


def start_weight(inputs, outputs):
    return 0.01 * torch.randn(inputs, outputs, generator=torch.Generator(DEVICE).manual_seed(inputs))


def drop(values, rate=0.2):
    if DEVICE == "cuda":
        return F.dropout(values, rate)
    # This is faster on a CPU.
    return values * torch.rand(values.shape).ge_(rate).mul_(1 / (1 - rate)).to(values.dtype)


def to_means(name, field, data):
    if name == "bow":
        torch.mul(field.softmax(1), data.sum(1, keepdim=True), out=field)
    elif name not in REAL:
        field.sigmoid_()


def start_bias(name, rows):
    mean = rows.mean(0)
    return mean if name in REAL else mean.clamp(min=1e-4).log() if name == "bow" else mean.logit(1e-4)


class Rbm:
    def __init__(self, name, rows):
        self.name, self.rows = name, rows.to(PRECISION)
        self.rate = 0.01 if name in REAL else 0.02 if name == "bow" else 0.1
        self.arrays = [start_weight(rows.shape[1], HIDDEN), torch.zeros(HIDDEN), start_bias(name, rows)]
        self.rounded = [array.to(PRECISION) for array in self.arrays]
        self.velocities = [torch.zeros_like(array) for array in self.arrays]
        self.visible = torch.empty(2 * BATCH, rows.shape[1], dtype=PRECISION)
        self.hidden = torch.empty(2 * BATCH, HIDDEN, dtype=PRECISION)
        self.sample = torch.empty(BATCH, HIDDEN)

    def infer(self, batch, gradient):
        weight, bias, visible_bias = self.rounded
        (data, again), (hidden, hidden_again) = self.visible.split(BATCH), self.hidden.split(BATCH)
        torch.index_select(self.rows, 0, batch, out=data)
        torch.addmm(bias, data, weight, out=hidden).sigmoid_()
        torch.addmm(visible_bias, self.sample.uniform_().lt_(hidden).to(PRECISION), weight.T, out=again)
        to_means(self.name, again, data)
        torch.addmm(bias, again, weight, out=hidden_again).sigmoid_()
        hidden.mul_(-0.9).sub_(0.02)
        if not FUSES_GRADIENT:
            torch.mm(self.visible.T, self.hidden, out=gradient[0])
        error = again - data
        torch.sum(self.hidden, 0, out=gradient[1])
        torch.sum(error, 0, out=gradient[2])
        error = error.view(-1).float()
        return error.dot(error)

    def update(self, gradient):
        scale = -self.rate / BATCH
        if FUSES_GRADIENT:
            self.velocities[0].addmm_(self.visible.T, self.hidden, beta=0.5, alpha=scale)
        for array, slope in list(zip(self.velocities, gradient, strict=True))[FUSES_GRADIENT:]:
            array.mul_(0.5).add_(slope, alpha=scale)
        self.velocities[0].add_(self.arrays[0], alpha=-self.rate * 0.0002)
        torch._foreach_add_(self.arrays, self.velocities)
        if IS_ROUNDED:
            torch._foreach_copy_(self.rounded, self.arrays)


def pretraining(rbms):
    parts = carve([array.shape for rbm in rbms for array in rbm.arrays], PRECISION)

    def learn(i, batch):
        loss = rbms[i].infer(batch, parts[3 * i : 3 * i + 3])
        rbms[i].update(parts[3 * i : 3 * i + 3])
        return loss

    @torch.no_grad()
    def step(batch):
        return torch.stack(side_by_side([partial(learn, i, batch) for i in range(len(rbms))])).sum()

    return epoch_of(step, rbms[0].rows)


def backpropagation(inputs, targets, layers, activation, loss_of):
    inputs = [rows.to(PRECISION) for rows in inputs]
    arrays = [array.clone().requires_grad_() for layer in layers for array in layer]
    rounded = [array.detach().to(PRECISION).requires_grad_() for array in arrays]
    weights, biases = rounded[::2], rounded[1::2]
    groups = [{"params": arrays[::2], "weight_decay": 0.01}, {"params": arrays[1::2], "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, lr=0.001, fused=True, capturable=WAY == "graphs")
    parts = carve([array.shape for array in arrays])

    def tower(v, batch):
        return torch.addmm(biases[v], drop(inputs[v][batch]), weights[v])

    def step(batch):
        values = torch.cat(side_by_side([partial(tower, v, batch) for v in range(len(inputs))]), 1)
        for layer in range(len(inputs), len(layers)):
            values = torch.addmm(biases[layer], drop(activation(values)), weights[layer])
        loss = loss_of(values.float(), targets[batch])
        slopes = torch.autograd.grad(loss, rounded)
        if IS_ROUNDED:
            torch._foreach_copy_(parts, slopes)
        for array, slope in zip(arrays, parts if IS_ROUNDED else slopes, strict=True):
            array.grad = slope
        optimizer.step()
        if IS_ROUNDED:
            with torch.no_grad():
                torch._foreach_copy_(rounded, arrays)
        return loss.detach() * BATCH

    return epoch_of(step, targets)


def finetuning(views, rbms):
    tags = views["tags"]
    layers = [rbm.arrays[:2] for rbm in rbms] + [[start_weight(HIDDEN, tags.shape[1]), start_bias("bow", tags)]]
    return backpropagation([rbm.rows for rbm in rbms[:-1]], tags, layers, torch.sigmoid, F.cross_entropy)


def network():
    towers, upper, inputs, labels = read_network()
    layers = [[start_weight(*shape), torch.zeros(shape[1])] for shape in towers + upper]
    *inputs, labels = (torch.as_tensor(values, device=DEVICE) for values in (*inputs, labels))
    return {"finetune": backpropagation(inputs, labels, layers, torch.relu, F.binary_cross_entropy_with_logits)}


def harmonium(views):
    """All wings side by side in one matrix. V stays fixed: the SVM between epochs is not timed."""
    labels = views.pop("class")
    rows = torch.cat(list(views.values()), 1)
    widths = [values.shape[1] for values in views.values()]
    real = sum(widths[: len(REAL)])
    variance = rows[:, :real].var(0)
    weight, bias = start_weight(rows.shape[1], TOPICS), torch.cat([start_bias(*view) for view in views.items()])
    classifier = 100 * start_weight(TOPICS, int(labels.max()) + 1)
    velocities = [torch.zeros_like(weight), torch.zeros_like(bias)]
    slope, bias_slope, spread = carve([weight.shape, bias.shape, bias.shape])
    limit = 0.99**2 * torch.eye(TOPICS)

    def step(data, truth):
        positive = topics = data @ weight
        for _ in range(3):
            means = torch.addmm(bias, topics, weight.T)
            means[:, :real].mul_(variance)
            for name, field, part in list(zip(views, means.split(widths, 1), data.split(widths, 1), strict=True))[-2:]:
                to_means(name, field, part)
            topics = means @ weight
        dropped = drop(data)
        rivals = (dropped @ weight @ classifier - F.one_hot(truth, classifier.shape[1])).argmax(1)
        torch.mm(means.T, topics, out=slope).addmm_(data.T, positive, alpha=-1)
        slope.addmm_(dropped.T, classifier.T[rivals] - classifier.T[truth], alpha=10)
        error = means - data
        torch.sum(error, 0, out=bias_slope)
        torch.sum(means, 0, out=spread)
        spread[:real] = BATCH * variance
        spread[-widths[-1] :] -= means[:, -widths[-1] :].square().sum(0)
        slope.addcmul_(weight, spread[:, None])
        wings = slope.split(widths)
        torch._foreach_mul_(wings, [min(1, 35 * BATCH / float(length)) for length in torch._foreach_norm(wings)])
        velocities[0].mul_(0.9).add_(slope, alpha=-0.02 / BATCH).add_(weight, alpha=-0.02)
        velocities[1].mul_(0.9).add_(bias_slope, alpha=-0.02 / BATCH)
        torch._foreach_add_([weight, bias], velocities)
        while torch.linalg.cholesky_ex(limit - (weight[:real].T * variance) @ weight[:real]).info:
            weight[:real] *= 0.9
        return error.view(-1).dot(error.view(-1))

    return lambda: sum(step(rows[batch], labels[batch]) for batch in batches(rows)) / len(rows)


def dbn():
    views = tensors(read_views(DATA, "dbn"))
    rbms = [Rbm(name, rows) for name, rows in views.items()]
    step_a = pretraining(rbms)
    step_a()
    tops = [torch.addmm(rbm.rounded[1], rbm.rows, rbm.rounded[0]).sigmoid_() for rbm in rbms]
    joint = Rbm("joint", torch.cat(tops, 1).float())
    step_b = pretraining([joint])
    step_b()
    return {"views": step_a, "joint": step_b, "finetune": finetuning(views, [*rbms, joint])}


def on_device(set_up):
    """A default device slows every call, so it holds only while the tensors are made."""
    with torch.device(DEVICE):
        return set_up()


if DEVICE == "cuda":
    torch.set_float32_matmul_precision("high")
torch.set_num_threads(2)
torch.set_flush_denormal(True)
torch.manual_seed(0)
JOBS = {"dbn": dbn, "network": network, "mmh": lambda: {"harmonium": harmonium(tensors(read_views(DATA, "mmh")))}}
serve({name: partial(on_device, set_up) for name, set_up in JOBS.items()})
