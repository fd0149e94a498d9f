"""Rewards, as plain functions for verl and for TRL. They need no more than the base install."""

from training.rewards.process import generator_rows, trl_process_reward, verl_process_reward
from training.rewards.verdict import trl_verdict_reward, verl_verdict_reward

__all__ = [
    "generator_rows",
    "trl_process_reward",
    "trl_verdict_reward",
    "verl_process_reward",
    "verl_verdict_reward",
]
