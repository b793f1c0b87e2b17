# Ablation: quality is the arithmetic mean of the three scores (Eq. 25).
preset: paper
scoring: {aggregation: arithmetic}
