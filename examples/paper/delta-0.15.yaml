# Ablation: a smaller gap in quality makes a rationale pair (Table 6).
preset: paper
selection: {delta: 0.15}
