"""Ways of reading a reply's text that several judges share."""
