"""Event types, their envelope, the hash chain and the log that holds them."""
