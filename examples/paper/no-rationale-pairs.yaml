# Ablation: outcome pairs only, still chosen by their audited quality.
preset: paper
selection: {rationale_pairs: false}
