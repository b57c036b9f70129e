"""What a job can be asked to do. `tasks` says how each is checked and run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainRequest:
    """No types or conditions means all of them, and `NOT_SET` picks those that have none.

    `with_severity` makes each severity of a label a class. `together` takes the recordings of an acquisition as one
    multi-channel example. `simulated` chooses between the demo's recordings and real ones, which are never mixed;
    the default is the real ones if any is labelled. `Comparisons.start` sets `comparison`. `scheduler` is the
    address of a Dask cluster for the method's search.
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
    scheduler: str | None = None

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
    """Bring every verdict up to date, with the answer of its active model. `scheduler` is as for training.

    `latest_only` keeps to the readings that decide the points' present states.
    """

    scheduler: str | None = None
    latest_only: bool = False


Request = TrainRequest | AdaptRequest | RescoreRequest
