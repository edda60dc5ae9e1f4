"""Creating a challenge and changing its settings: by form, by REST and by its file."""
