"""What a job can be asked to do. `tasks` says how each is checked and run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainRequest:
    """No types or conditions means all of them, and `NOT_SET` picks those that have none.

    `with_severity` makes each severity of a label a class. `together` takes the recordings of an acquisition as one
    multi-channel example. `simulated` chooses between the demo's recordings and real ones, which are never mixed;
    the default is the real ones if any is labelled. `Comparisons.start` sets `comparison`.
    """

    name: str
    method: str = "auto"
    preset: str = "quick"
    machine_types: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    with_severity: bool = False
    together: bool = False
    seed: int = 0
    simulated: bool | None = None
    comparison: str | None = None

    @property
    def folds(self) -> int | None:
        """The methods of a comparison share one split. Otherwise each tests as much as it can afford."""
        return 3 if self.comparison else None


@dataclass(frozen=True)
class AdaptRequest:
    """Carry `model` to `condition`, and save the result as `name`. `method` is a value of `Adaptation`.

    The samples are `recording_ids`, or else all the labelled recordings at the condition.
    """

    model: str
    name: str
    condition: str
    method: str = "auto"
    recording_ids: tuple[int, ...] = ()


@dataclass(frozen=True)
class RescoreRequest:
    """Give every recording that lacks it the answer of its active model."""


Request = TrainRequest | AdaptRequest | RescoreRequest
