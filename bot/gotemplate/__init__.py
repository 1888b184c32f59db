"""Static analysis of Go templates: where a chart reads each value, and under which conditions."""
