"""A Nomad job file as task groups. The real `nomad` evaluates it, once nothing in it can reach a file."""
