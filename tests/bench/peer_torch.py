"""Steps A, B and C, the default network and MMH in PyTorch, with manywing's default settings.

Usage: peer_torch.py DATA (float32 | bfloat16).
CD is written in place with both phases in one product, which in float32 goes straight into the velocity.
In bfloat16 the rows, the activations and a copy of each array are kept in that type, so nothing else is converted.
"""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from peer_data import REAL, read_network, read_views, serve

DATA = Path(sys.argv[1])
PRECISION = torch.bfloat16 if sys.argv[2] == "bfloat16" else torch.float32
BATCH, HIDDEN, TOPICS = 100, 200, 20
IS_ROUNDED = PRECISION is not torch.float32
FUSES_GRADIENT = not IS_ROUNDED


def tensors(arrays):
    return {name: torch.from_numpy(values) for name, values in arrays.items()}


def batches(rows):
    return torch.randperm(len(rows)).split(BATCH)


def carve(shapes, dtype=torch.float32):
    flat = torch.zeros(sum(torch.Size(shape).numel() for shape in shapes), dtype=dtype)
    parts = flat.split([torch.Size(shape).numel() for shape in shapes])
    return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]


def start_weight(inputs, outputs):
    return 0.01 * torch.randn(inputs, outputs, generator=torch.Generator().manual_seed(inputs))


def drop(values, rate=0.2):
    """Faster on a CPU than F.dropout."""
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

    @torch.no_grad()
    def epoch():
        loss = 0
        for batch in batches(rbms[0].rows):
            for i, rbm in enumerate(rbms):
                loss += rbm.infer(batch, parts[3 * i : 3 * i + 3])
                rbm.update(parts[3 * i : 3 * i + 3])
        return loss / len(rbms[0].rows)

    return epoch


def backpropagation(inputs, targets, layers, activation, loss_of):
    inputs = [rows.to(PRECISION) for rows in inputs]
    arrays = [array.clone().requires_grad_() for layer in layers for array in layer]
    rounded = [array.detach().to(PRECISION).requires_grad_() for array in arrays]
    weights, biases = rounded[::2], rounded[1::2]
    groups = [{"params": arrays[::2], "weight_decay": 0.01}, {"params": arrays[1::2], "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, lr=0.001, fused=True)
    parts = carve([array.shape for array in arrays])

    def epoch():
        total = 0
        for batch in batches(targets):
            values = torch.cat(
                [torch.addmm(biases[v], drop(rows[batch]), weights[v]) for v, rows in enumerate(inputs)], 1
            )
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
            total += loss.item() * BATCH
        return total / len(targets)

    return epoch


def finetuning(views, rbms):
    tags = views["tags"]
    layers = [rbm.arrays[:2] for rbm in rbms] + [[start_weight(HIDDEN, tags.shape[1]), start_bias("bow", tags)]]
    return backpropagation([rbm.rows for rbm in rbms[:-1]], tags, layers, torch.sigmoid, F.cross_entropy)


def network():
    towers, upper, inputs, labels = read_network()
    layers = [[start_weight(*shape), torch.zeros(shape[1])] for shape in towers + upper]
    inputs, labels = map(torch.from_numpy, inputs), torch.from_numpy(labels)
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


torch.set_num_threads(2)
torch.set_flush_denormal(True)
torch.manual_seed(0)
serve({"dbn": dbn, "network": network, "mmh": lambda: {"harmonium": harmonium(tensors(read_views(DATA, "mmh")))}})
