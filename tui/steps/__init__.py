"""The five steps, from images to statistics."""
