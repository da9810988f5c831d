"""The Twister files: they name what the other tests build, and Twister can use them."""

import json
import os
import re
from importlib.util import find_spec
from typing import NamedTuple

import pytest
import yaml

from pqlab_sim import Image, Machine
from support.paths import ROOT
from support.zephyr.builds import west
from support.zephyr.images import APPS, ONE_USART, SAMPLES, build

FOLDERS = ("app", "samples", "tests/zephyr")
# These leave most sets out only to test the options, and each would have to list every set.
NOT_SHIPPED = {"small", "kyber768", "ml-dsa-65"}
FOR_THE_SIMULATOR = f"-DEXTRA_DTC_OVERLAY_FILE={ONE_USART}"
KEYS = {
    *("tags", "platform_allow", "integration_platforms", "extra_configs", "required_snippets"),
    *("build_only", "harness", "harness_config"),
}


class Scenario(NamedTuple):
    source: str
    settings: dict


def read_scenarios():
    for folder in FOLDERS:
        for name in ("sample.yaml", "testcase.yaml"):
            for path in sorted((ROOT / folder).rglob(name)):
                source = path.parent.relative_to(ROOT).as_posix()
                described = yaml.safe_load(path.read_text())
                for scenario, own in described["tests"].items():
                    assert not own.keys() & described["common"].keys(), "Twister would merge them"
                    yield scenario, Scenario(source, described["common"] | own)


SCENARIOS = dict(read_scenarios())


def west_options(settings):
    snippets = [word for name in settings.get("required_snippets", []) for word in ("-S", name)]
    return *snippets, *(f"-D{config}" for config in settings.get("extra_configs", []))


def test_the_scenarios_are_the_configurations_that_the_tests_build():
    recipes = {name: ("app", *recipe) for name, recipe in APPS.items()} | SAMPLES
    built = [
        tuple(word for word in recipe if word not in ("--", FOR_THE_SIMULATOR))
        for name, recipe in recipes.items()
        if name not in NOT_SHIPPED
    ]
    described = [
        (source, board, *west_options(settings))
        for source, settings in SCENARIOS.values()
        for board in settings["platform_allow"]
    ]
    assert sorted(described) == sorted(built)


def test_every_zephyr_application_has_a_scenario():
    found = {path.parent for folder in FOLDERS for path in (ROOT / folder).rglob("prj.conf")}
    assert found == {ROOT / scenario.source for scenario in SCENARIOS.values()}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_is_tagged_and_only_a_sample_checks_the_console(name):
    source, settings = SCENARIOS[name]
    assert settings.keys() <= KEYS, "another key may change the build; teach it to west_options"
    assert "pqlab" in settings["tags"]
    assert set() < set(settings["integration_platforms"]) <= set(settings["platform_allow"])
    is_sample = source.startswith("samples/")
    assert (settings.get("harness") == "console") == is_sample
    assert settings.get("build_only", False) != is_sample


def twister(scratch, *options):
    """Return Twister's report on each scenario and board."""
    assert west("--version").returncode == 0
    if missing := [m for m in ("junitparser", "ply", "tabulate") if not find_spec(m)]:
        pytest.skip(f"Twister needs {', '.join(missing)} (docs/zephyr.md)")
    out, config = scratch / "out", scratch / "test_config.yaml"
    config.write_text(
        "levels: []\n"
    )  # Twister's default is in Zephyr's tests/, which may be absent
    arguments = [word for folder in FOLDERS for word in ("-T", ROOT / folder)]
    arguments += ["-O", out, "--test-config", config, "--inline-logs", *options]
    # The workspace's manifest may be another checkout's.
    environment = os.environ | {"EXTRA_ZEPHYR_MODULES": str(ROOT)}
    done = west("twister", *arguments, env=environment)
    assert done.returncode == 0, done.stdout[-4000:]
    report = out / ("testplan.json" if "--dry-run" in options else "twister.json")
    suites = json.loads(report.read_text())["testsuites"]
    return {(s["name"].split("/")[-1], s["platform"].split("/")[0]): s for s in suites}


@pytest.mark.parametrize("key", ["platform_allow", "integration_platforms"])
def test_twister_selects_every_scenario_on_its_boards(tmp_path, key):
    wanted = {(name, board) for name, each in SCENARIOS.items() for board in each.settings[key]}
    each_board = [f"--platform={board}" for board in {board for _, board in wanted}]
    options = each_board if key == "platform_allow" else ["--integration"]
    planned = twister(tmp_path, "--dry-run", *options)
    assert planned.keys() == wanted
    assert not {suite["status"] for suite in planned.values()} & {"filtered", "skipped", "error"}


def passes(scenario, elf, rng_fails=False):
    """Whether the console harness finds its lines in what the simulator prints."""
    machine = Machine(Image(elf))
    if rng_fails:
        machine.fail_rng("seed")
    machine.run(30_000_000)
    lines = iter(machine.uart_read().decode().splitlines())
    patterns = SCENARIOS[scenario].settings["harness_config"]["regex"]
    return all(any(re.search(pattern, line) for line in lines) for pattern in patterns)


def test_twister_builds_a_sample_that_passes_its_harness(tmp_path):
    name, board = "sample.pqlab.kem", "cw308_stm32f4"
    report = twister(tmp_path, "--build-only", "-s", name, "-p", board)
    assert {key: suite["status"] for key, suite in report.items()} == {(name, board): "not run"}
    (elf,) = tmp_path.rglob("zephyr.elf")
    assert passes(name, elf)
    assert not passes(name, elf, rng_fails=True)


def test_the_update_and_device_samples_pass_their_harnesses():
    assert passes("sample.pqlab.secure_update", build("update-sample").elf)
    elf = build("device-sample").elf
    assert passes("sample.pqlab.masked_device", elf)
    assert not passes("sample.pqlab.masked_device", elf, rng_fails=True)


def test_the_masked_sample_passes_its_harness():
    elf = build("masked-sample").elf
    assert passes("sample.pqlab.masked_kem", elf)
    assert not passes("sample.pqlab.masked_kem", elf, rng_fails=True)
