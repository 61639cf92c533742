"""The server's two benchmarks run."""

from click.testing import CliRunner

from benchmarks import serving
from benchmarks.peers import served
from weebill.testing import ScriptedModel, call


async def test_the_served_contender_runs_calls_that_the_server_has_repaired():
    def tide(port: str) -> str:
        """The tide."""
        return "High"

    model = ScriptedModel([call("tide", place="Brest"), call("tide", port="Brest"), "It is high."])
    result = await served.make(model).replace(tools=[tide]).run("Tide at Brest?")
    assert [(each.name, each.arguments) for each in result.calls] == [("tide", {"port": "Brest"})]
    assert (result.text, result.usage.output_tokens) == ("It is high.", 5)
    assert sum(event.type == "model_call" for event in result.events) == 2


def test_the_load_benchmark_counts_its_answers():
    done = CliRunner().invoke(serving.main, ["--requests", "2", "--clients", "4", "--rounds", "2"])
    assert done.exit_code == 0, done.output
    assert "4 clients at once, 8 requests" in done.output and done.output.endswith(" 0 wrong\n")
