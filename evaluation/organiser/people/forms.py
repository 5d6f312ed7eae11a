from typing import Any

from django import forms

from benchmark.accounts.models import Standing, Team, User
from benchmark.errors.refusals import Refused
from benchmark.models import Announcement
from benchmark.validators import plain_text
from evaluation.organiser.people.entrants import FOLLOWS
from evaluation.organiser.people.organisers import find_user
from evaluation.organiser.people.rulings import why_no_later_close
from evaluation.organiser.times import Zoned, time_input


class TeamForm(Zoned):
    field_order = ["extra_slots", "closes_at", "zone", "late_phase"]

    class Meta:
        model = Team
        fields = ["extra_slots", "closes_at", "late_phase", "ban_reason"]
        widgets = {"closes_at": time_input()}
        labels = {
            "closes_at": "Later close for this team",
            "late_phase": "Phase of the later close",
            "ban_reason": "Reason for a ban",
        }
        help_texts = {
            "extra_slots": "Submissions beyond the quota, on each protocol.",
            "closes_at": "After the close for all. The reveal waits for it.",
            "ban_reason": "A reason bans the team and takes it off the boards. Empty it to lift the ban.",
        }

    def __init__(self, data: Any, *, instance: Team) -> None:
        super().__init__(data, instance=instance)
        self.team, phases = instance, instance.dataset.phases.all()
        if phases.count() == 1:
            del self.fields["late_phase"]
        else:
            self.fields["late_phase"].queryset = phases  # type: ignore[attr-defined]

    def clean(self) -> None:
        closes_at, phase = self.cleaned_data.get("closes_at"), self.cleaned_data.get("late_phase")
        edited = {"closes_at", "late_phase"} & set(self._edited)
        if closes_at and edited and (reason := why_no_later_close(self.team.dataset, closes_at, phase)):
            self.add_error("closes_at", reason)


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=300, required=False, validators=[plain_text])


class RulingForm(ReasonForm):
    standing = forms.TypedChoiceField(choices=[(each, each) for each in FOLLOWS], coerce=Standing)
    rulings = forms.IntegerField(required=False, min_value=0, max_value=1 << 30)


class ApprovalsForm(forms.Form):
    """The entrants that a page showed, so that nobody is approved unseen."""

    entrants = forms.RegexField(r"^[0-9]{1,18}( [0-9]{1,18}){0,999}$")


class SearchForm(forms.Form):
    standing = forms.ChoiceField(choices=Standing.choices, required=False)
    q = forms.CharField(max_length=200, required=False)


class RosterForm(forms.Form):
    roster = forms.FileField(
        help_text="A table with a column headed username. Its other columns are ignored."
    )


class OrganiserForm(forms.Form):
    username = forms.CharField(label="Their username", max_length=150)

    def clean_username(self) -> User:
        try:
            return find_user(self.cleaned_data["username"])
        except Refused as unknown:
            raise forms.ValidationError(str(unknown)) from None


class AnnouncementForm(forms.ModelForm[Announcement]):
    class Meta:
        model = Announcement
        fields = ["text"]
        labels = {"text": "New announcement"}
