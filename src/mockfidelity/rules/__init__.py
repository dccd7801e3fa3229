"""One module for each rule. `registry` lists them, and `levels` decides which findings show and fail."""
