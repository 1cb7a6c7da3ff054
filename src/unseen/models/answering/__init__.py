"""Models that answer a probe's questions. Only `pretrained` and `likelihood` need torch."""
