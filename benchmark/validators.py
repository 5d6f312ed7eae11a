"""Validators for text that users type and others see."""

from django.core.validators import RegexValidator

# Control characters and direction overrides would let a name rearrange a page or a terminal.
plain_text = RegexValidator(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]",
    "Use ordinary characters, on one line.",
    inverse_match=True,
)
# Not a URLValidator with fewer schemes, which DRF would drop from its fields.
web_link = RegexValidator(r"(?i)^https?://", "Enter a link that starts with http:// or https://.")
