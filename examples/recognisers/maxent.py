"""A maximum-entropy classifier of 20x20 character crops, fitted by L-BFGS.

synthdet generate --config glyphs --per-class 10 --out glyphs
synthdet to-crops glyphs --size 20x20 --margin 0.1 --grey
python maxent.py glyphs/crops --out model
python maxent.py more/crops --start model --out better      # train further on new data
"""

import argparse
import json
from pathlib import Path

import numpy as np
from features import read_crops
from scipy.optimize import minimize
from scipy.special import log_softmax

PENALTY = 0.01  # on the squared distance from the starting weights, so further training keeps what was learnt


class MaxEnt:
    def __init__(self, weights=None, labels=()):
        self.weights, self.labels = weights, list(labels)

    def log_chances(self, vectors):
        return log_softmax(_with_bias(vectors) @ self.weights, axis=1)

    def fit(self, vectors, labels, steps=300):
        """From the present weights, if there are any. New labels are added."""
        inputs, known = _with_bias(vectors), len(self.labels)
        self.labels += sorted(set(labels) - set(self.labels))
        start = np.zeros((inputs.shape[1], len(self.labels)))
        start[:, :known] = self.weights if known else 0
        truth = np.array(labels)[:, None] == np.array(self.labels)

        def cost(flat):
            weights = flat.reshape(start.shape)
            logs, moved = log_softmax(inputs @ weights, axis=1), weights - start
            slope = inputs.T @ (np.exp(logs) - truth) + PENALTY * moved
            return -logs[truth].sum() + PENALTY / 2 * (moved**2).sum(), slope.ravel()

        found = minimize(cost, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps})
        self.weights = found.x.reshape(start.shape)
        return self

    def score(self, vectors, labels):
        """The reduction is against guessing by the labels' frequencies: 0 is no better, and 1 is perfect."""
        logs, truth = self.log_chances(vectors), np.array(labels)[:, None] == np.array(self.labels)
        loss = -np.log(np.exp(logs).sum(axis=1, where=truth).clip(1e-15)).mean()
        shares = np.unique(labels, return_counts=True)[1] / len(labels)
        accuracy = truth[np.arange(len(labels)), logs.argmax(axis=1)].mean()
        return {"accuracy": accuracy, "log_loss": loss, "log_loss_reduction": 1 + loss / (shares @ np.log(shares))}

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "weights.npy", self.weights)
        (folder / "label_map.json").write_text(json.dumps({label: n for n, label in enumerate(self.labels)}))

    @classmethod
    def load(cls, folder):
        return cls(np.load(folder / "weights.npy"), json.loads((folder / "label_map.json").read_text()))


def _with_bias(vectors):
    return np.column_stack([vectors, np.ones(len(vectors))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("crops", type=Path)
    parser.add_argument("--out", type=Path, default=Path("model"), help="the folder to save the model in")
    parser.add_argument("--start", type=Path, help="a saved model to train further")
    arguments = parser.parse_args()
    model = MaxEnt.load(arguments.start) if arguments.start else MaxEnt()
    model.fit(*read_crops(arguments.crops, "train")).save(arguments.out)
    print(json.dumps(model.score(*read_crops(arguments.crops, "valid"))))
