"""From the flags to the agent that they describe."""
