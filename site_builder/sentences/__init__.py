"""Step 3: every claim that the pages make, as plain text. A name in backticks later becomes a link."""
