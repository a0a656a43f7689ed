from config import logs

LOGGING = logs.settings()
