from django import forms

from benchmark.validators import plain_text


class NameForm(forms.Form):
    name = forms.CharField(max_length=60, validators=[plain_text])
