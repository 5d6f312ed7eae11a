"""What happens around a view: repeated forms, confirmations, uploads that are still arriving."""
