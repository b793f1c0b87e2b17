"""A measured figure."""

from decert.records import Record


class Figure(Record):
    """With its 95% interval, which is None if the labels are too few. `prompts` counts those that it rests on."""

    value: float
    low: float | None
    high: float | None
    prompts: int

    def __str__(self) -> str:
        interval = "no interval" if self.low is None else f"{self.low:.2f} to {self.high:.2f}"
        return f"{self.value:.2f} ({interval})"

    def exceeds(self, bar: float) -> bool:
        """Beyond what noise explains."""
        return self.low is not None and self.low > bar


class Gain(Figure):
    """A difference, paired by prompt."""

    p_value: float

    @property
    def is_beyond_noise(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0 and self.p_value < 0.05
