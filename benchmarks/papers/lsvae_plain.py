"""LSVAE with its layers and trees written the obvious way, as the yardstick for speed. It starts from the same weights
and shares the training loop and the search.
"""

from collections.abc import Sequence

import numpy as np
import torch
from lightgbm import LGBMClassifier
from sklearn.model_selection import cross_val_predict
from torch import Tensor, nn
from torch.nn import functional

from fdcore.learning.boosting import Boosting
from fdcore.learning.methods.lsvae import LsvaeClassifier
from fdcore.learning.networks.base import Network
from fdcore.learning.networks.variational import Decoder, Encoder


class PlainEncoder(Encoder):
    def posterior(self, x: Tensor) -> tuple[Tensor, Tensor]:
        for index, layer in enumerate(self.layers):
            x = layer(x).relu()
            x = functional.max_pool2d(x, 2) if index % 2 else x
        return self.dense(x.permute(0, 2, 3, 1).flatten(1)).chunk(2, dim=1)


class PlainDecoder(Decoder):
    def forward(self, z: Tensor) -> Tensor:
        x = self.dense(z).unflatten(1, self.smallest).permute(0, 3, 1, 2).contiguous()
        for index, layer in enumerate(self.layers):
            x = x.relu() if index % 2 else functional.interpolate(x.relu(), scale_factor=2.0)
            x = functional.conv_transpose2d(x, layer.weight.flip(2, 3).transpose(0, 1), layer.bias, padding=1)
        return x


class PlainBoosting(Boosting):
    def out_of_fold(self, x: np.ndarray, y: np.ndarray, tests: Sequence[np.ndarray], point: np.ndarray) -> np.ndarray:
        splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
        settings = self.parameters(y[~tests[0]], point)
        model = LGBMClassifier(n_estimators=settings.pop("num_iterations"), **settings)
        return cross_val_predict(model, x, y, cv=splits, method="predict_proba")[np.arange(len(y)), y]


class PlainLsvae(LsvaeClassifier):
    @property
    def _boosting(self) -> Boosting:
        return PlainBoosting(len(self.classes), self.random_state, self.settings.random_splits)

    def build(self) -> Network:
        encoder = PlainEncoder(self._shape, self.settings.width, self.settings.latent)
        network = Network(encoder, nn.Linear(self.settings.latent, len(self.classes)))
        return network.to(memory_format=torch.contiguous_format)

    def build_decoder(self) -> nn.Module:
        decoder = PlainDecoder(self._shape, self.settings.width, self.settings.latent)
        return decoder.to(memory_format=torch.contiguous_format)
