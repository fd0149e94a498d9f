# The paper's Critic-4B-Synthetic: critic-4b, trained on inserted errors alone.
model: Qwen/Qwen3-4B-Instruct-2507
collect:
  annotator: null  # it still has to tell which responses are clean
data:
  synthetic: 1
compare:
  generators:
    - Qwen/Qwen3-8B
    - deepseek-ai/DeepSeek-R1-Distill-Qwen-7B
    - vllm:meta-llama/Llama-4-Scout-17B-16E-Instruct?tensor_parallel_size=8
  benchmarks: [{name: wtq}, {name: tablebench, split: exact}, {name: finqa}]
  segments: 400
