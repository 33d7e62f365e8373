"""Steps A, B and C and the default network in JAX, each epoch as one compiled scan.

Usage: peer_jax.py DATA (float32 | bfloat16). In bfloat16, the factors of each product are rounded.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from peer_data import REAL, read_network, read_views, serve

PRECISION = jnp.dtype(sys.argv[2])
BATCH, HIDDEN = 100, 200
RANDOM = np.random.default_rng(1)


def times(left, right):
    return jnp.matmul(left.astype(PRECISION), right.astype(PRECISION), preferred_element_type="f4")


def start_layer(inputs, outputs):
    return [jnp.asarray(0.01 * RANDOM.standard_normal((inputs, outputs), "f4")), jnp.zeros(outputs)]


def as_epochs(step, state, data):
    """`step` takes the state, a batch of each array and a key, and gives the next state and a loss."""
    data = jax.tree.map(jnp.asarray, data)
    rows = len(jax.tree.leaves(data)[0])

    def scan(state, data, order, key):
        def one(state, given):
            return step(state, jax.tree.map(lambda values: values[given[0]], data), given[1])

        return jax.lax.scan(one, state, (order, jax.random.split(key, len(order))))

    compiled = jax.jit(scan, donate_argnums=0)

    def epoch():
        nonlocal state
        key = jax.random.key(RANDOM.integers(2**31))
        state, losses = compiled(state, data, RANDOM.permutation(rows).reshape(-1, BATCH), key)
        return float(losses.mean())

    return epoch


def contrast(name, state, data, key):
    (weight, bias, visible_bias), velocities = state
    hidden = jax.nn.sigmoid(times(data, weight) + bias)
    again = times(jax.random.uniform(key, hidden.shape) < hidden, weight.T) + visible_bias
    if name == "bow":
        again = jax.nn.softmax(again) * data.sum(1, keepdims=True)
    elif name not in REAL:
        again = jax.nn.sigmoid(again)
    both = jnp.concatenate([-0.9 * hidden - 0.02, jax.nn.sigmoid(times(again, weight) + bias)])
    slopes = [times(jnp.concatenate([data, again]).T, both) + 0.02 * weight, both.sum(0), (again - data).sum(0)]
    rate = 0.01 if name in REAL else 0.02 if name == "bow" else 0.1
    velocities = [0.5 * old - rate / BATCH * slope for old, slope in zip(velocities, slopes, strict=True)]
    return (jax.tree.map(jnp.add, state[0], velocities), velocities), ((again - data) ** 2).sum()


def pretraining(views):
    def step(state, batch, key):
        keys = dict(zip(views, jax.random.split(key, len(views)), strict=True))
        results = {name: contrast(name, state[name], batch[name], keys[name]) for name in views}
        return {name: result[0] for name, result in results.items()}, sum(result[1] for result in results.values())

    arrays = {name: [*start_layer(rows.shape[1], HIDDEN), jnp.zeros(rows.shape[1])] for name, rows in views.items()}
    return as_epochs(step, {name: (own, jax.tree.map(jnp.zeros_like, own)) for name, own in arrays.items()}, views)


def backpropagation(inputs, targets, shapes, activation, loss_of):
    def loss(layers, batch, key):
        keys = jax.random.split(key, len(layers))

        def through(layer, values):
            kept = jax.random.bits(keys[layer], values.shape, "u1") >= 51
            return times(jnp.where(kept, 1.25 * values, 0), layers[layer][0]) + layers[layer][1]

        values = jnp.concatenate([through(layer, rows) for layer, rows in enumerate(batch[0])], 1)
        for layer in range(len(inputs), len(layers)):
            values = through(layer, activation(values))
        return loss_of(values, batch[1]).sum() / BATCH

    def step(state, batch, key):
        layers, means, squares, count = state
        value, slopes = jax.value_and_grad(loss)(layers, batch, key)
        means = jax.tree.map(lambda mean, slope: 0.9 * mean + 0.1 * slope, means, slopes)
        squares = jax.tree.map(lambda square, slope: 0.999 * square + 0.001 * slope**2, squares, slopes)
        rate = 0.001 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)

        def move(array, mean, square):
            return (1 - 1e-5) * array - rate * mean / (jnp.sqrt(square) + 1e-8)

        return (jax.tree.map(move, layers, means, squares), means, squares, count + 1), value

    layers = [start_layer(*shape) for shape in shapes]
    moments = [jax.tree.map(jnp.zeros_like, layers) for _ in range(2)]
    return as_epochs(step, (layers, *moments, jnp.float32(1)), (inputs, targets))


def softmax_loss(scores, truth):
    return -truth * jax.nn.log_softmax(scores)


def logistic_loss(scores, truth):
    return jax.nn.softplus(scores) - truth * scores


def dbn():
    views = read_views(sys.argv[1], "dbn")
    shapes = [(rows.shape[1], HIDDEN) for rows in views.values()]
    tops = [jax.nn.sigmoid(rows @ start_layer(rows.shape[1], HIDDEN)[0]) for rows in views.values()]
    shapes += [(len(views) * HIDDEN, HIDDEN), (HIDDEN, views["tags"].shape[1])]
    return {
        "views": pretraining(views),
        "joint": pretraining({"joint": jnp.concatenate(tops, 1)}),
        "finetune": backpropagation(list(views.values()), views["tags"], shapes, jax.nn.sigmoid, softmax_loss),
    }


def network():
    towers, upper, inputs, labels = read_network()
    return {"finetune": backpropagation(inputs, labels, towers + upper, jax.nn.relu, logistic_loss)}


serve({"dbn": dbn, "network": network})
