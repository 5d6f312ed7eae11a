"""Challenge files: one TOML file that describes a dataset with its protocols, phases and suites."""
