# The nine models of Yang et al. (2026), on the benchmarks, formats and prompts of their Table 1.
#
#   dre eval data/paper-grid.yaml --judge anthropic:MODEL --dry-run
#
# The paper's annotator is retired, so name a strong current model with --judge. Without one,
# `cells` judges, and the share that it flags cannot be compared with the paper's rates.
# The models load one after another in vLLM's offline engine. To use a server instead, write
# openai:NAME@URL. Set tensor_parallel_size to suit your GPUs.

output: ../results/paper-grid
benchmarks: [wtq]
formats: [json]
sampling: {max_tokens: 16384}

models:
  - model: vllm:Qwen/Qwen3-8B
    benchmarks: [wtq, {name: tablebench, split: exact}, finqa, scitab, totto]
  - model: vllm:Qwen/Qwen3-8B
    formats: [csv, markdown]
  - model: vllm:Qwen/Qwen3-8B
    prompts: [careful]
  - vllm:Qwen/Qwen3-1.7B
  - vllm:Qwen/Qwen3-4B
  - vllm:Qwen/Qwen2.5-7B-Instruct
  - vllm:Table-R1/Table-R1-Zero-7B
  - vllm:deepseek-ai/DeepSeek-R1-Distill-Qwen-7B
  - vllm:deepseek-ai/DeepSeek-R1-Distill-Llama-8B
  - vllm:meta-llama/Llama-4-Scout-17B-16E-Instruct?tensor_parallel_size=8&context=65536
  - vllm:openai/gpt-oss-20b
