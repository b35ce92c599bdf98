"""Ways into the stored answers: by question, by figure and by search."""
