from django.db import models

from agents.models.conversation import Turn
from turing.core.ownership import Through

MAX_COMMENT = 5000


class Feedback(models.Model):
    """What the person who chatted thought of a reply. Rating it again replaces this."""

    class Rating(models.TextChoices):
        UP = "up"
        DOWN = "down"

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="feedback")
    rating = models.CharField(max_length=4, choices=Rating)
    comment = models.TextField(blank=True, max_length=MAX_COMMENT)
    updated_at = models.DateTimeField(auto_now=True)

    ownership = Through("turn")

    class Meta:
        verbose_name = "rating"
        default_permissions = ()

    def __str__(self) -> str:
        return f"Rated {self.rating}"
