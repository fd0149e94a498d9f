"""Log each step's tokens and seconds."""

import time
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from training.backends.rollouts import log_figures


class Timing(TrainerCallback):  # type: ignore[misc]
    def on_step_begin(self, _arguments: Any, state: Any, _control: Any, **_: Any) -> None:
        self._started, self._tokens = time.perf_counter(), state.num_input_tokens_seen

    def on_step_end(self, arguments: Any, state: Any, _control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            figures = {  # under verl's names
                "total_num_tokens": state.num_input_tokens_seen - self._tokens,
                "time_per_step": time.perf_counter() - self._started,
            }
            log_figures(Path(arguments.output_dir), state.global_step, "perf", figures)
