"""Post a review on a forge, from the server or from a CI job: comments, the commit status and git over HTTP."""
