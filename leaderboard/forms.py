"""The parameters of boards' and comparisons' addresses."""

from django import forms

from evaluation.models import Setting


class QueryForm(forms.Form):
    sort = forms.CharField(required=False)
    slice = forms.CharField(required=False, strip=False)
    setting = forms.ChoiceField(required=False, choices=Setting.choices)
    q = forms.CharField(required=False, max_length=160)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class PairForm(forms.Form):
    a = forms.UUIDField()
    b = forms.UUIDField()
