"""What the judges that run a model share."""
