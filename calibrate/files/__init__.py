"""What is in the files that this tool writes, and how they are written safely."""
