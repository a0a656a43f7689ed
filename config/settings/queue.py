Q_CLUSTER = {"name": "trialcore", "orm": "default", "timeout": 50, "retry": 60, "save_limit": -1}
