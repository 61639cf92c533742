"""The training loop. It keeps to a time, and goes on from its checkpoint after an interruption."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path

import torch

from weebill.core.files import replacing
from weebill.teaching.training.network import Network
from weebill.teaching.training.packing import Pack

RATE = 2.5e-4
_WARM_UP_STEPS = 6
_COOLING_SHARE = 0.5  # The rate is level until then, so a run can be given more time later.
_CHECKPOINT_SECONDS = 60
_LOSS_MEMORY = 10


@dataclass(frozen=True)
class TrainingProgress:
    """How far the training has come, over all of its sittings."""

    steps: int = 0
    lessons: int = 0
    tokens: int = 0
    seconds: float = 0.0
    loss: float = 0.0
    """The mean of the last few steps."""


class Trainer:
    def __init__(self, network: Network, checkpoint: Path, rate: float = RATE) -> None:
        self._network, self._checkpoint, self._rate = network, checkpoint, rate
        self._optimiser = torch.optim.AdamW(
            network.parameters(), betas=(0.9, 0.98), weight_decay=0, fused=True
        )
        self.standing = TrainingProgress()
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location=network.device, weights_only=True)
            network.restore(saved["weights"])
            self._optimiser.load_state_dict(saved["optimiser"])
            self.standing = TrainingProgress(**saved["standing"])

    def train(
        self, packs: Iterable[Pack], seconds: float, lessons: float
    ) -> Generator[TrainingProgress, None, None]:
        """A step for each pack, until `seconds` or `lessons` in all are reached.

        `packs` starts after the `standing.lessons` that have been taught.
        """
        saved = ended = time.monotonic()
        try:
            for pack in packs if self._has_room(seconds, lessons) else ():
                done = max(self.standing.seconds / max(seconds, 1), self.standing.lessons / lessons)
                loss = self._step(pack, done)
                began, ended = ended, time.monotonic()
                self._count(pack, loss, ended - began)
                if ended - saved > _CHECKPOINT_SECONDS:
                    self._save()
                    saved = ended
                yield self.standing
                if not self._has_room(seconds, lessons):
                    break
        finally:
            self._save()

    def _has_room(self, seconds: float, lessons: float) -> bool:
        steps, spent = self.standing.steps, self.standing.seconds
        return not steps or (spent + spent / steps <= seconds and self.standing.lessons < lessons)

    def _step(self, pack: Pack, done: float) -> float:
        share = min((self.standing.steps + 1) / _WARM_UP_STEPS, (1 - done) / _COOLING_SHARE, 1)
        for group in self._optimiser.param_groups:
            group["lr"] = self._rate * max(share, 0)
        self._optimiser.zero_grad()
        loss = self._network.loss(pack)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1, error_if_nonfinite=True)
        self._optimiser.step()
        return float(loss.item())

    def _count(self, pack: Pack, loss: float, seconds: float) -> None:
        last = self.standing
        self.standing = TrainingProgress(
            last.steps + 1,
            last.lessons + pack.lessons,
            last.tokens + len(pack.tokens),
            last.seconds + seconds,
            last.loss + (loss - last.loss) / min(last.steps + 1, _LOSS_MEMORY),
        )

    def _save(self) -> None:
        state = {
            "weights": self._network.weights(),
            "optimiser": self._optimiser.state_dict(),
            "standing": dataclasses.asdict(self.standing),
        }
        with replacing(self._checkpoint, draft=self._checkpoint.with_suffix(".part")) as file:
            torch.save(state, file)
