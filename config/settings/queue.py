NEVER = 10**8

Q_CLUSTER = {
    "name": "trialcore",
    "orm": "default",
    "broker_class": "config.broker.Broker",
    # One for each kind of loop (runs, analyses, imports, webhooks), and one that is free for the tick.
    "workers": 5,
    "queue_limit": 1,
    # Leases limit a task, not the clock. A time-out is set all the same, as it marks a worker as busy.
    "timeout": NEVER,
    "retry": NEVER,
    "save_limit": -1,
    "scheduler": False,
    # In kB. A worker that grew past this is replaced after its task, which gives the memory back.
    "max_rss": 300_000,
}
