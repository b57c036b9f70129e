"""The table of methods. The pages, the command line and the contract test read it; modules load on first use."""

from dataclasses import dataclass
from importlib import import_module

from fdcore.errors import BadSetting
from fdcore.learning.classifier import Classifier

PRESETS = ("quick", "paper")


@dataclass(frozen=True)
class Method:
    """`folds` is how many held-out tests each preset runs, and `windows` how many it cuts from all the examples.

    `fit_s` is about how long one fit takes with that many, on one core of the machine in the benchmarks.
    """

    title: str
    when: str
    path: str
    folds: dict[str, int]
    windows: dict[str, int]
    fit_s: dict[str, float]
    uses_unlabelled: bool = False

    def estimate_s(self, preset: str, n_examples: int, folds: int | None = None) -> float:
        """A rough time for `train`: starting up, reading, each held-out test, and the final model."""
        return 3 + 0.006 * n_examples + (min(folds or self.folds[preset], 5) + 1) * self.fit_s[preset]

    def load(self) -> type[Classifier]:
        module, name = self.path.split(":")
        return getattr(import_module(f"{__name__}.{module}"), name)


METHODS = {
    "auto": Method(
        "Automatic",
        "Start here: it trains in seconds and finds out for itself what carries over to other machines.",
        "auto:AutoClassifier",
        folds={"quick": 25, "paper": 25},
        windows={"quick": 4000, "paper": 4000},
        fit_s={"quick": 0.3, "paper": 0.3},
    ),
    "resconv": Method(
        "Residual autoencoder",
        "For many unlabelled recordings and few labelled ones, on machines that will change load.",
        "resconv:ResConvClassifier",
        folds={"quick": 3, "paper": 1},
        windows={"quick": 2000, "paper": 4000},
        fit_s={"quick": 3, "paper": 60},
        uses_unlabelled=True,
    ),
    "kself": Method(
        "Kernel SELF",
        "For rotor and gear faults heard at several points at once, when only some recordings are labelled.",
        "kself:KselfClassifier",
        folds={"quick": 5, "paper": 3},
        windows={"quick": 1500, "paper": 2000},
        fit_s={"quick": 0.6, "paper": 3},
        uses_unlabelled=True,
    ),
    "snn-svm": Method(
        "Spectrogram network with SVM",
        "For faults that knock or ring, on the machines that it learned from, when every recording is labelled.",
        "snn_svm:SnnSvmClassifier",
        folds={"quick": 3, "paper": 1},
        windows={"quick": 2000, "paper": 2000},
        fit_s={"quick": 4.5, "paper": 40},
    ),
    "lsvae": Method(
        "Variational autoencoder with LightGBM",
        "For a few labelled recordings of machines at a steady speed; it also learns from unlabelled ones.",
        "lsvae:LsvaeClassifier",
        folds={"quick": 3, "paper": 1},
        windows={"quick": 2000, "paper": 1200},
        fit_s={"quick": 4, "paper": 60},
        uses_unlabelled=True,
    ),
    "lion-transformer": Method(
        "Transformer with lion search",
        "For plenty of labelled recordings; its paper preset spends minutes on choosing the size of the network.",
        "lion_transformer:LionTransformerClassifier",
        folds={"quick": 3, "paper": 1},
        windows={"quick": 2000, "paper": 1000},
        fit_s={"quick": 4, "paper": 200},
    ),
}


def find_method(name: str, preset: str = "quick") -> Method:
    if name not in METHODS:
        raise BadSetting(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.")
    if preset not in PRESETS:
        raise BadSetting(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
    return METHODS[name]
