# The paper's Critic-4B, for one node of eight 80 GB GPUs.
model: Qwen/Qwen3-4B-Instruct-2507
collect:
  benchmark: wtq
  generator: Qwen/Qwen3-8B
  annotator: null  # yours to name: anthropic:MODEL, openai:MODEL@URL or vllm:NAME
data:
  sft: 2000
  grpo: 5712
sft:
  batch: 8
  learning_rate: 1.0e-5
  epochs: 2
grpo:
  backend: verl
  batch: 256
  learning_rate: 1.0e-6
  epochs: 20
  rollouts: 8
  temperature: 1.0
compare:
  generators:
    - Qwen/Qwen3-8B
    - deepseek-ai/DeepSeek-R1-Distill-Qwen-7B
    - vllm:meta-llama/Llama-4-Scout-17B-16E-Instruct?tensor_parallel_size=8
  benchmarks: [{name: wtq}, {name: tablebench, split: exact}, {name: finqa}]
  segments: 400
