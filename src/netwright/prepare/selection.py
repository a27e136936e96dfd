"""A quick with-and-without test, for more inputs than networks could try one by one."""

import numpy as np

from netwright.arrays import Doubles

MOST_CELLS = 2_000_000  # worth giving it

_MOST_SELECTED = 20


def forward_selection(inputs: Doubles, targets: Doubles, most: int | None = None) -> tuple[list[int], int]:
    """Inputs in the order in which each, as a parabola, best explains what those before it have left.

    Also how many of the first earn their place, by a BIC that allows for the number on offer (Chen and Chen, 2008).
    """
    rows, width = inputs.shape
    terms = np.stack([inputs, inputs**2], axis=2)
    terms -= terms.mean(axis=0)
    flat, left = terms.reshape(rows, 2 * width), targets - targets.mean(axis=0)
    grams = np.einsum("rca,rcb->cab", terms, terms)  # of what the chosen terms do not span
    ridge, basis = 1e-6 * rows * np.eye(2), np.empty((rows, 0))
    chosen: list[int] = []
    criteria = [rows * np.log(np.sum(left**2) + 1e-12)]
    for count in range(1, min(most or min(_MOST_SELECTED, rows // 8), width) + 1):
        along = (flat.T @ left).reshape(width, 2, -1)
        gains = np.einsum("cak,cak->c", along, np.linalg.solve(grams + ridge, along))
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        own = terms[:, chosen[-1]]
        vectors, sizes, _ = np.linalg.svd(own - basis @ (basis.T @ own), full_matrices=False)
        new = vectors[:, sizes**2 > ridge[0, 0]]
        basis, left = np.hstack([basis, new]), left - new @ (new.T @ left)
        shared = (flat.T @ new).reshape(width, 2, -1)
        grams -= shared @ shared.transpose(0, 2, 1)
        criteria.append(rows * np.log(np.sum(left**2) + 1e-12) + count * (np.log(rows) + 2 * np.log(width)))
    return chosen, int(np.argmin(criteria))
