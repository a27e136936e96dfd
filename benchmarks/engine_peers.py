"""The same tanh network in each peer. Each builder returns a function that trains it and returns the epochs run."""

import ctypes
import ctypes.util
import warnings
from itertools import pairwise

import numpy as np


def scikit_learn(x, y, sizes, batch, epochs):
    from sklearn.neural_network import MLPRegressor

    def run():
        model = MLPRegressor(
            hidden_layer_sizes=sizes[1:-1],
            activation="tanh",
            batch_size=batch,
            max_iter=epochs,
            n_iter_no_change=epochs,
        )
        with warnings.catch_warnings(action="ignore"):
            return model.fit(x, y.squeeze()).n_iter_

    return run


def torch_network(sizes):
    from torch import nn

    return nn.Sequential(*[part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.Tanh())][:-1])


def pytorch(x, y, sizes, batch, epochs):
    import torch

    x, y = torch.from_numpy(x), torch.from_numpy(y)

    def run():
        network = torch_network(sizes)
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        for _ in range(epochs):
            order = torch.randperm(len(x))
            for inputs, targets in zip(x[order].split(batch), y[order].split(batch), strict=True):
                optimiser.zero_grad()
                torch.nn.functional.mse_loss(network(inputs), targets).backward()
                optimiser.step()
        return epochs

    return run


def jax_scan(x, y, sizes, batch, epochs):
    """Every step of every epoch in one compiled call. Neither compiling nor drawing the row order is timed."""
    import jax
    import jax.numpy as jnp

    def loss(layers, values, targets):
        for weights, bias in layers[:-1]:
            values = jnp.tanh(values @ weights + bias)
        return jnp.mean((values @ layers[-1][0] + layers[-1][1] - targets) ** 2)

    @jax.jit
    def train(layers, x, y, batches):
        def step(state, rows):
            layers, mean, square, count = state
            gradient = jax.grad(loss)(layers, x[rows], y[rows])
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)
            rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            layers = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, mean, square)
            return (layers, mean, square, count + 1), None

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(step, (layers, zeros, zeros, 1.0), batches)[0][0]

    rng = np.random.default_rng(0)
    layers = [(jnp.asarray(rng.normal(0, a**-0.5, (a, b))), jnp.zeros(b)) for a, b in pairwise(sizes)]
    batches = np.concatenate([rng.permutation(len(x)) for _ in range(epochs)]).reshape(-1, batch)
    arguments = layers, *map(jnp.asarray, (x, y, batches))

    def run():
        jax.block_until_ready(train(*arguments))
        return epochs

    run()
    return run


def fann(x, y, sizes, batch, epochs):
    """FANN has no mini-batches: it trains a row at a time, or else by its default, Rprop."""
    path = ctypes.util.find_library("floatfann")
    if path is None:
        raise ImportError("FANN is not installed")
    library, pointer = ctypes.CDLL(path), ctypes.c_void_p
    library.fann_create_standard_array.restype = library.fann_create_train.restype = pointer

    class TrainData(ctypes.Structure):
        _fields_ = (
            ("error", pointer * 3),
            ("sizes", ctypes.c_uint * 3),
            ("inputs", ctypes.POINTER(pointer)),
            ("outputs", ctypes.POINTER(pointer)),
        )

    data = pointer(library.fann_create_train(len(x), sizes[0], sizes[-1]))
    ctypes.memmove(TrainData.from_address(data.value).inputs[0], x.ctypes.data, x.nbytes)
    ctypes.memmove(TrainData.from_address(data.value).outputs[0], y.ctypes.data, y.nbytes)
    linear, tanh = 0, 5

    def run():
        network = pointer(library.fann_create_standard_array(len(sizes), (ctypes.c_uint * len(sizes))(*sizes)))
        library.fann_set_activation_function_hidden(network, tanh)
        library.fann_set_activation_function_output(network, linear)
        if batch == 1:
            library.fann_set_training_algorithm(network, 0)
            library.fann_set_learning_rate(network, ctypes.c_float(0.01))
        for _ in range(epochs):
            library.fann_train_epoch(network, data)
        library.fann_destroy(network)
        return epochs

    return run


def torch_levenberg_marquardt(x, y, sizes, iterations):
    import torch
    import torch_levenberg_marquardt as lm

    x, y = torch.from_numpy(x), torch.from_numpy(y)

    def run():
        module = lm.training.LevenbergMarquardtModule(model=torch_network(sizes), loss_fn=lm.loss.MSELoss())
        for _ in range(iterations):
            module.training_step(x, y)
        return iterations

    return run
