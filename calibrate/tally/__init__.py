"""Labels and verdicts in; counts out."""
