"""Our topics, our payloads and the connection to the broker."""
