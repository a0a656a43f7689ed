"""How this app reaches the apps above it."""

from django.dispatch import Signal

# Sent inside the erasing transaction, with `organisation` and `subject_id`.
subject_erased = Signal()

# Sent just before it, with the same arguments, while the threads are still there and work must be stopped.
subject_erasing = Signal()

# Sent with `actor`, `field` and `name` before an organisation names a model. A receiver may refuse.
model_named = Signal()

# Sent every few seconds on every cluster. A receiver enqueues what is due, and returns quickly.
ticked = Signal()
