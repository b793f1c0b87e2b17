# The same data, for the paper's other base model.
preset: paper
train: {base: meta-llama/Llama-3.1-8B-Instruct}
