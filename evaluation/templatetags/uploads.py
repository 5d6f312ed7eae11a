from django import template

from evaluation.submissions import choosing

register = template.Library()
register.filter(choosing.why_no_choice)
