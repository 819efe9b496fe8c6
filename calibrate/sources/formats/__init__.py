"""The file formats that a table of items can come in."""
