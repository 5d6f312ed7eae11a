"""The parameters of boards' and comparisons' addresses."""

from django import forms

from evaluation.models import Setting


class PageForm(forms.Form):
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class SearchForm(PageForm):
    q = forms.CharField(required=False, max_length=160)


class QueryForm(SearchForm):
    sort = forms.CharField(required=False, strip=False)
    slice = forms.CharField(required=False, strip=False)
    setting = forms.ChoiceField(required=False, choices=Setting.choices)


class WindowForm(PageForm):
    by = forms.CharField(required=False, strip=False)


class PairForm(forms.Form):
    a = forms.UUIDField()
    b = forms.UUIDField()
