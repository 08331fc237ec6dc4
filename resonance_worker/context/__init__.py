"""The block for a prompt: choose what it holds, then render it."""
