apiVersion: v2
name: placement-bot
description: Reviews where the pods of a pull request can run, on GitHub and Forgejo
type: application
version: 0.3.0
appVersion: 0.3.0
