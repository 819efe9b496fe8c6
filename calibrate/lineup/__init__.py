"""Which judges take part, what they need, and fitting them across folds."""
