"""The agent that `weebill teach` is given. Its look-ups are declared, so that they may run."""

from benchmarks.tasks.worlds import Gym
from weebill import Agent, tool

agent = Agent(
    Gym.role,
    tools=[tool(each, read_only=each.__name__ not in Gym.writes) for each in Gym().tools()],
)
