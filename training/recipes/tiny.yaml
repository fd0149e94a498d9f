# A 135M critic, in an hour or two of one CPU core. It proves the code; it is too weak to use.
model: HuggingFaceTB/SmolLM2-135M-Instruct
device: cpu
collect:
  generator: HuggingFaceTB/SmolLM2-135M-Instruct
  annotator: cells
  questions_a_round: 50
  most_responses: 200
data:
  sft: 3200
  grpo: 48
  validation: 32
  test: 160
  test_tables: 0.3
  synthetic: 1
  excerpts: {rows: 5, columns: 4, characters: 140}
  max_prompt_tokens: 600
  max_reply_tokens: 128
sft:
  batch: 8
  micro_batch: 8
  share_prompts: true
  frozen_layers: 10
  learning_rate: 4.0e-4
  epochs: 1
  validate_every: 400
  save_every: 50
grpo:
  backend: trl
  batch: 4
  rollouts: 4
  micro_batch: 2
  learning_rate: 3.0e-6
  epochs: 1
  max_steps: 4
  kl: 0
  save_every: 2
trial: {questions: 3, samples: 2, max_tokens: 96}
