"""Make a critic: examples, synthetic errors, rewards, SFT, GRPO and export."""
