"""Asks a model behind an OpenAI-compatible server, such as vLLM, llama.cpp, Ollama or a paid API, or any JSON API."""
