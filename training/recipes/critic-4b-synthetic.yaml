# The paper's Critic-4B-Synthetic: critic-4b, trained on inserted errors alone.
model: Qwen/Qwen3-4B-Instruct-2507
collect:
  annotator: null  # it still has to tell which responses are clean
data:
  synthetic: 1
grpo:
  micro_batch: 2
