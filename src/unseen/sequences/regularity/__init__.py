"""How regular a process or a model is: B, K, φ and r, each between proved limits."""
