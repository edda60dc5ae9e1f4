"""The pages and routes that show several subjects at once."""
