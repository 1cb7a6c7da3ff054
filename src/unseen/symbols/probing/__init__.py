"""Does a model's answer change when only the names do? Models are reached through `protocol`."""
