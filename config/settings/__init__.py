"""Settings, one file a topic. Everything that an operator may change is a CORE_* variable."""

from config.settings.api import *  # noqa: F403
from config.settings.base import *  # noqa: F403
from config.settings.console import *  # noqa: F403
from config.settings.logs import *  # noqa: F403
from config.settings.product import *  # noqa: F403
from config.settings.queue import *  # noqa: F403
from config.settings.sign_in import *  # noqa: F403
