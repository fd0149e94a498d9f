# A Qwen3 of 2M weights, from scratch on generated tables. It shows on one CPU core that GRPO learns.
device: cpu
cpu_bfloat16: false
toy: {tables: 2400, hidden: 256, intermediate: 512, layers: 3, heads: 8}
data:
  sft: 4800
  grpo: 1600
  validation: 200
  test: 800
  synthetic_test: false
  max_prompt_tokens: 64
  max_reply_tokens: 24
sft:
  batch: 32
  micro_batch: 8
  share_prompts: true
  learning_rate: 6.0e-4
  warmup: 0
  schedule: constant
  # The model learns to look a cell up quite suddenly, at a step that differs between machines.
  # SFT ends part of the way there, and leaves GRPO the rest.
  stop_at_accuracy: 0.7
  max_steps: 1000
  validate_every: 25
  save_every: 200
grpo:
  backend: trl
  batch: 64
  rollouts: 2
  micro_batch: 64
  learning_rate: 7.0e-5
  max_steps: 260
  kl: 0
  drop_uniform_groups: true
  validate_every: 20
  save_every: 40
trial: null
