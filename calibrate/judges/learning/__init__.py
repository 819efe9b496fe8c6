"""What the judges that learn from labels share."""
