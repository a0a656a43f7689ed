from django.contrib.auth.models import AbstractUser


class Operator(AbstractUser):
    """A person who signs in to the console."""
