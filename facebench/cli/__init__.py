"""The `facebench` command, and those of its subcommands that need no Django."""
