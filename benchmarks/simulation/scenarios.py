"""Each scenario draws one study, and yields its figures with their true values."""

from inspect import isfunction

from benchmarks.simulation import analyses, calibration, hallucination

SCENARIOS = {
    name.replace("_", " "): function
    for module in (calibration, hallucination, analyses)
    for name, function in vars(module).items()
    if isfunction(function) and function.__module__ == module.__name__ and name[0] != "_"
}
