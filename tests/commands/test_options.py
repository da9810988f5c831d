"""One declaration gives a command and its function the same options."""

import inspect
import shlex

import pytest
import typer.main

import pqlab
from pqlab.cli import app, run
from pqlab.options.declaration import declared
from pqlab.options.tvla import TvlaOptions
from pqlab.options.words import recorded_words

EVERY_RECORDED = (
    "--target t --elf e --call c --secret a --secret b --shared s --random r --arg 4 --arg x "
    "--traces 9 --unmasked --masks off --identical --stage g:1 --window 2:3 --fixed f --model m "
    "--noise 1.5 --interrupts 6 --buffers ccm --stack sram --max-cycles 7 --scouts 8 "
    "--samples-per-cycle 1 --gain 0.0 --clock 5 --serial-number n --alpha 0.5 --threshold 2.5 "
    "--image i --profile stack --seed 3 --store --out o"
)


@pytest.fixture
def received(monkeypatch):
    """The options that `pqlab tvla` passes on for some words."""

    def passed_on(words):
        calls = []

        def note(**keywords):
            calls.append(keywords | {"progress": None, "notify": None})
            raise KeyboardInterrupt

        monkeypatch.setattr("pqlab.leakage.tvla", note)
        assert run(["tvla", *shlex.split(words)]) == 130
        return TvlaOptions(**calls[0])

    return passed_on


def test_the_command_has_the_defaults_of_the_function(received):
    assert received("") == TvlaOptions()
    assert recorded_words(TvlaOptions()) == ["--traces", "10000", "--seed", "0"]


def test_a_report_spells_each_option_that_decides_the_result_as_it_was_typed(received):
    options = received(EVERY_RECORDED + " --restart --yes --jobs 2 --scheduler s")
    assert (options.window, options.masks, options.arguments) == ((2, 3), False, [4, "x"])
    assert shlex.join(recorded_words(options)) == EVERY_RECORDED


@pytest.mark.parametrize("name", ["tvla", "analyze", "export", "snr", "cpa"])
def test_each_help_text_reaches_the_command_and_the_docstring(name):
    function = getattr(pqlab, name)
    shown = {each.name: each.help for each in typer.main.get_command(app).commands[name].params}
    text = " ".join(function.__doc__.split())
    options = declared(function.options)
    assert list(inspect.signature(function).parameters) == list(options)
    for each in options.values():
        assert shown.get(each.name) == each.option.help
        assert f"{each.name}: {each.option.help or each.option.in_python}" in text


def test_a_wrong_keyword_names_the_function():
    with pytest.raises(TypeError, match=r"tvla\(\) got an unexpected keyword argument 'trace'"):
        pqlab.tvla("gadget.and", trace=10)
