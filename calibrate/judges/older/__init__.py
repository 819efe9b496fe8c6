"""The older versions of judges that a record or a fitted file may name. versions.py selects among them."""
