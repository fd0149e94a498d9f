# Critic-4B on one 24 GB GPU. The settings are ours: the paper trains all weights.
model: Qwen/Qwen3-4B-Instruct-2507
processes: 1
collect:
  generator: Qwen/Qwen3-4B  # the 8B would leave little of the GPU for its cache
  annotator: null  # yours to name: anthropic:MODEL or openai:MODEL@URL
data:
  grpo: 1600
  validation: 200
  max_prompt_tokens: 4096
sft:
  lora: {rank: 32, alpha: 64}
  learning_rate: 1.0e-4
grpo:
  backend: trl
  lora: {rank: 32, alpha: 64}
  batch: 16
  learning_rate: 1.0e-5
  epochs: 1
  validate_every: 25
