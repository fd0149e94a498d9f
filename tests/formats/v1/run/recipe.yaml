model: Qwen/Qwen3-4B-Instruct-2507
output: runs/critic-4b
mode: reason
seed: 0
device: gpu
processes: null
nodes: 1
report_to:
- tensorboard
collect:
  benchmark: wtq
  split: train
  generator: Qwen/Qwen3-8B
  annotator: null
  questions_a_round: 1000
  most_responses: 100000
data:
  sft: 2000
  grpo: 5712
  validation: 400
  test: 400
  validation_tables: 0.1
  test_tables: 0.1
  synthetic: 0.0
  excerpts: null
  max_prompt_tokens: 8192
  max_reply_tokens: 512
sft:
  micro_batch: 1
  max_steps: null
  validate_every: 100
  save_every: 100
  lora: null
  batch: 8
  learning_rate: 1.0e-05
  epochs: 2
  warmup: 0.03
  share_prompts: false
grpo:
  micro_batch: 2
  max_steps: null
  validate_every: 10
  save_every: 10
  lora: null
  backend: verl
  batch: 256
  learning_rate: 1.0e-06
  epochs: 20
  rollouts: 8
  temperature: 1.0
  kl: 0.001
  rollout_memory: 0.6
  verl_overrides: []
trial:
  questions: 500
  samples: 8
  max_tokens: 8192
