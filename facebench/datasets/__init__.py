"""One module per dataset: native lists to protocols."""
