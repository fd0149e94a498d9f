# Does a model misread less when it can query or plot the table? After CHARTMIND's probe
# (arXiv 2610.30072), on TableBench's 17 types of question. See docs/agents.md.
#
#   dre eval data/evidence-grid.yaml --dry-run
#
# `chart` and `free` need a served model that takes images. For any other, add
# --evidence none --evidence text.

output: ../results/evidence-grid
models: ["openai:Qwen/Qwen3-VL-8B-Instruct@http://localhost:8000/v1"]
benchmarks: [tablebench]
evidence: [none, text, chart, free]
sampling: {max_tokens: 8192}   # for all of a response's turns together
by: [qsubtype]                 # or qtype, for its three broad types
