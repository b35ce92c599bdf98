"""Ways of choosing a local model's tokens. Each asks for predictions, and never runs the model."""
