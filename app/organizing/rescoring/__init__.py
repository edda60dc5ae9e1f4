"""Replace a phase's truth: score again, preview, then switch or discard."""
