"""helmfile: each release of a helmfile is a source, with a variant for each environment."""
