from allauth.account.stages import EmailVerificationStage
from django.http import HttpResponse


class MailConfirmationStage(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> tuple[HttpResponse | None, bool]:
        """An account made by a roster or a command has no address to verify, and must still get in."""
        return super().handle() if self.login.user.email else (None, True)
