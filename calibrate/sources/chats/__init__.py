"""The forms in which chats are written. `sources/conversation.py` puts them together."""
