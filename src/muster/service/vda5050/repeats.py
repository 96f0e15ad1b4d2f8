"""Sends one robot's messages again until its state shows them, but not for ever. MQTT may lose any of them."""

from dataclasses import dataclass

WAITS = (0.25, 0.25, 0.5, 0.5, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0, 2.0)  # seconds after each unanswered message


@dataclass
class Repeats:
    """The sendings of one message. A sending counts as ignored only if the robot has been heard since."""

    ignored: int = 0
    sent_at: float | None = None

    def is_due(self, now: float) -> bool:
        return self.sent_at is None or now >= self.sent_at + WAITS[min(self.ignored, len(WAITS) - 1)]

    def note_sending(self, now: float, heard_at: float) -> None:
        if self.sent_at is not None and heard_at > self.sent_at:
            self.ignored += 1
        self.sent_at = now

    @property
    def is_hopeless(self) -> bool:
        return self.ignored >= len(WAITS)
