"""Set up, replace and remove an account's second factor. `accounts.codes` checks it at a log-in."""
