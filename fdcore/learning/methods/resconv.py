"""A residual autoencoder, pretrained on every window, whose encoder then learns the labels through self-attention."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fdcore.errors import BadSetting
from fdcore.learning.classifier import Curve
from fdcore.learning.contract import Contract, cut_windows, window_for_turns
from fdcore.learning.examples import Example
from fdcore.learning.networks.base import Network, NetworkClassifier, NetworkSettings
from fdcore.learning.networks.loop import Schedule, optimise, shuffled
from fdcore.learning.networks.residual import ACTIVATIONS, STRIDE, Autoencoder, Features, classifier_network
from fdcore.learning.progress import Progress
from fdcore.learning.shape import log_spectrum
from fdcore.learning.windows import Windows


@dataclass(frozen=True)
class ResConvSettings(NetworkSettings):
    """The defaults are the `paper` preset."""

    # The paper's.
    shortest: int = 1024  # samples in a window
    longest: int = 1024
    activation: str = "selu"
    residual: bool = True  # residual blocks and skip connections
    attention: bool = True
    # Ours, where the paper gives none.
    pretrain_epochs: int = 20
    epochs: int = 50
    batch: int = 64
    learning_rate: float = 1e-3
    dropout: float = 0.1
    # Our additions, all off in `paper`.
    turns: float = 0.0  # of the shaft in a window, within `shortest` and `longest`
    bins: int = 0  # of the log spectrum that replaces the waveform
    stretch: float = 0.0  # the largest random change of a spectrum's frequency scale, as a share
    gain_db: float = 0.0  # standard deviation of a spectrum's random gain
    noise_db: float = 0.0  # and of the noise added to each bin
    least_steps: int = 0
    cosine: bool = False
    balanced: bool = False  # class weights


QUICK = ResConvSettings(
    longest=8192,
    turns=3.0,
    bins=256,
    stretch=0.03,
    gain_db=3.0,
    noise_db=1.0,
    pretrain_epochs=2,
    epochs=8,
    batch=32,
    least_steps=400,
    cosine=True,
    balanced=True,
    adapt_steps=60,
    adapt_cosine=True,
    target_per_class=6,
)


class ResConvClassifier(NetworkClassifier):
    PRESETS: ClassVar[dict[str, ResConvSettings]] = {"quick": QUICK, "paper": ResConvSettings()}
    settings: ResConvSettings

    @classmethod
    def fit_contract(cls, contract: Contract, examples: Sequence[Example], settings: Any) -> Contract:
        if settings.activation not in ACTIVATIONS:
            raise BadSetting(f"There is no activation {settings.activation!r}. Choose from: {', '.join(ACTIVATIONS)}.")
        if settings.bins % STRIDE:
            raise BadSetting(f"The number of bins must be a multiple of {STRIDE}, not {settings.bins}.")
        window = window_for_turns(
            examples, contract.rate_hz, turns=settings.turns, least=settings.shortest, most=settings.longest
        )
        return replace(contract, window=max(window, 4 * STRIDE))

    @property
    def _length(self) -> int:
        return min(self.settings.bins, self.contract.usable_bins // STRIDE * STRIDE) or self.contract.window

    def inputs(self, samples: np.ndarray, example: Example, *, most: int) -> np.ndarray:
        windows = cut_windows(samples, self.contract.window, most=most, overlap=0.75 if self.settings.bins else 0.5)
        if not self.settings.bins:
            return windows - windows.mean(axis=-1, keepdims=True)
        return log_spectrum(windows, self._length, top_bin=self.contract.usable_bins)

    def build(self) -> Network:
        settings = self.settings
        features = Features(
            self.contract.n_channels,
            self._length,
            settings.activation,
            residual=settings.residual,
            attention=settings.attention,
        )
        return classifier_network(features, len(self.classes), settings.activation, settings.dropout)

    def learn(self, x: Tensor, data: Windows, progress: Progress) -> None:
        settings = self.settings
        # A step through the autoencoder costs about twice one through the classifier.
        pretraining = 2 * settings.pretrain_epochs * len(data)
        share = pretraining / max(1, pretraining + settings.epochs * int((data.y >= 0).sum()))
        pretrained = (self._pretrain(x, progress.part(0, share, "Autoencoder")),) if pretraining else ()
        schedule = Schedule(settings.epochs, settings.learning_rate, settings.least_steps, settings.cosine)
        labelling = progress.part(share, 1, "Classifier")
        curve = self.learn_labels(x, data, schedule, labelling, batch=settings.batch, balanced=settings.balanced)
        self.curves_ = (*pretrained, curve)

    def _pretrain(self, x: Tensor, progress: Progress) -> Curve:
        settings, features = self.settings, self.network_.features
        assert isinstance(features, Features)
        autoencoder = Autoencoder(features.encoder, x.shape[1], settings.activation, residual=settings.residual)
        losses = optimise(
            autoencoder.to(x.device),
            lambda rows: mse_loss(autoencoder(x[rows]), x[rows]),
            shuffled(len(x), settings.batch),
            Schedule(settings.pretrain_epochs, settings.learning_rate),
            progress,
        )
        return Curve("Autoencoder", "Epoch", "Mean squared error", losses)

    @property
    def augments(self) -> bool:
        settings = self.settings
        return bool(settings.bins and (settings.stretch or settings.gain_db or settings.noise_db))

    def augmented(self, x: Tensor) -> Tensor:
        """Another speed shifts the lines of a spectrum, another load changes its level, and no two windows agree."""
        if not self.augments:
            return x
        settings, (count, _, length) = self.settings, x.shape
        scale = 1 + settings.stretch * (2 * torch.rand(count, 1, 1, device=x.device) - 1)
        bins = (scale * torch.arange(length, device=x.device)).round().long().clamp_max(length - 1)
        change_db = settings.gain_db * torch.randn_like(scale) + settings.noise_db * torch.randn_like(x)
        return x.gather(2, bins.expand_as(x)) + change_db / torch.tensor(self.spread_, device=x.device)
