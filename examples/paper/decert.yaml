# The paper's recipe for Qwen3-8B. docs/pipeline.md has the command and the estimated cost.
preset: paper
