"""The next model, from a bundle and what gateways have gathered."""
