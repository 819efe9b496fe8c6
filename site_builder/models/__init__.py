"""Step 2: arrange a record as the pages show it, in sections, lines and cells."""
