from django import forms

from benchmark.accounts.models import Team
from evaluation.organiser.times import Zoned, time_input


class TeamForm(Zoned):
    field_order = ["extra_slots", "closes_at", "zone"]

    class Meta:
        model = Team
        fields = ["extra_slots", "closes_at", "ban_reason"]
        widgets = {"closes_at": time_input()}
        labels = {"closes_at": "Later close for this team", "ban_reason": "Reason for a ban"}
        help_texts = {
            "extra_slots": "Submissions beyond the quota, on each protocol.",
            "ban_reason": "A reason bans the team and takes it off the boards. The team sees it.",
        }


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=300, required=False)


class RosterForm(forms.Form):
    roster = forms.FileField(help_text="A table with a column headed username.")
