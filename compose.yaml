# One container with the embedded database. Put CORE_* settings in a .env file beside this one.
services:
  trialcore:
    build: .
    # Reaps the processes that are orphaned when a worker is killed.
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    ports:
      - "127.0.0.1:8000:8000"
    env_file:
      - path: .env
        required: false
    volumes:
      - data:/data

volumes:
  data:
