"""A shard's copy off the machine: streaming its journals there, and bringing them back."""
