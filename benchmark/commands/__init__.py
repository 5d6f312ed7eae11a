"""Commands about accounts and the server's home."""
