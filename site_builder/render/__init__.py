"""Step 4: turn the models and sentences into HTML and charts."""
