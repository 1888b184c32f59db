"""The bot as a service: webhook, jobs and slash commands."""
