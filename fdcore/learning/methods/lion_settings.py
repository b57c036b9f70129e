"""The settings and presets of the Transformer-GRU."""

from dataclasses import dataclass

from fdcore.errors import BadSetting
from fdcore.learning.networks.base import NetworkSettings


@dataclass(frozen=True)
class LionSettings(NetworkSettings):
    """The defaults are the `paper` preset."""

    # The article's.
    highest_rate_hz: float | None = 12_000.0
    shortest: int = 1024  # samples in a window
    longest: int = 1024
    lions: int = 12
    centre_generations: int = 40  # stage 1
    generations: int = 40  # stage 2; with none, the five settings below are used
    clusters: int = 5
    heads: int = 4
    width: int = 64
    units: int = 32
    learning_rate: float = 8e-4
    trial_epochs: int = 2
    epochs: int = 30
    patience: int = 5
    weight_decay: float = 2e-4
    attention_dropout: float = 0.3
    embedding_dropout: float = 0.1
    blocks: int = 4  # of the training windows, one of which is kept for validation
    prototype_token: bool = True
    transformer: bool = True
    gru: bool = True
    # Ours, where the article gives none.
    batch: int = 32
    least_steps: int = 300
    # Our additions, off in `paper`.
    turns: float = 0.0  # of the shaft in a window, within `shortest` and `longest`
    spectra: bool = False  # each patch's log spectrum replaces its samples

    def check(self) -> None:
        for name in ("clusters", "heads", "width", "units", "trial_epochs", "epochs", "batch"):
            if getattr(self, name) < 1:
                raise BadSetting(f"Set {name} to 1 or more, not {getattr(self, name)}.")
        if self.width % self.heads:
            raise BadSetting(f"The width ({self.width}) must be a multiple of the heads ({self.heads}).")
        if self.blocks < 2 or min(self.generations, self.centre_generations) < 0:
            raise BadSetting("Set blocks to 2 or more, and the generations to 0 or more.")
        if not (0 <= self.attention_dropout < 1 and 0 <= self.embedding_dropout < 1):
            raise BadSetting("Set each dropout to a share from 0 to below 1.")


QUICK = LionSettings(
    highest_rate_hz=None,
    longest=4096,
    turns=3.0,
    spectra=True,
    generations=0,
    epochs=8,
    blocks=8,
    adapt_steps=60,
    adapt_rate=1e-3,
    adapt_cosine=True,
)
