"""The commands of this app, which `facebench` loads when they are called."""
