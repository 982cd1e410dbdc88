"""The native engine and its Python face."""
