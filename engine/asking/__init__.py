"""What is said to a model, and what is concluded from its replies."""
