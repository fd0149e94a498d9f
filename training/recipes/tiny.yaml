# A 135M critic on two CPU cores. It proves the code; it is too weak to use.
model: HuggingFaceTB/SmolLM2-135M-Instruct
device: cpu
collect:
  generator: HuggingFaceTB/SmolLM2-135M-Instruct
  annotator: cells
  questions_a_round: 50
  most_responses: 200
data:
  sft: 2400
  grpo: 48
  validation: 48
  test: 160
  test_tables: 0.3
  synthetic: 1
  excerpts: {rows: 5, columns: 4, characters: 200}
  max_prompt_tokens: 1000
  max_reply_tokens: 128
sft:
  batch: 4
  micro_batch: 4
  share_prompts: true
  learning_rate: 2.0e-4
  epochs: 1
  validate_every: 200
  save_every: 100
grpo:
  backend: trl
  batch: 4
  rollouts: 4
  micro_batch: 2
  learning_rate: 3.0e-6
  epochs: 1
  max_steps: 6
  kl: 0
  save_every: 2
trial: {questions: 3, samples: 2, max_tokens: 96}
