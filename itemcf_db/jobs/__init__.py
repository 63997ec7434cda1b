"""Jobs that read from the store, call the model, and write back."""
