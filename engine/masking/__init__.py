"""Epistemic masking: find the visual tokens that an encoder is unsure of, and silence them."""
