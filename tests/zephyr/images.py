"""The builds that these tests use."""

from zephyr_builds import west_build

SMALL = (
    "-DCONFIG_PQLAB_LIGHTSABER=n",
    "-DCONFIG_PQLAB_FIRESABER=n",
    "-DCONFIG_PQLAB_MASKED=n",
    "-DCONFIG_LOG=y",
    "-DCONFIG_SHELL_STACK_SIZE=9216",  # enough for Saber's keygen and encaps, but not its decaps
)
APPS = {
    "cw308": ("cw308_stm32f4",),
    "disco": ("stm32f4_disco",),
    "cw308-f415": ("cw308_stm32f4hwc",),
    "disco-168": ("stm32f4_disco", "-S", "pqlab-168mhz"),
    "small": ("cw308_stm32f4", "--", *SMALL),
}
SAMPLES = {
    "sample": ("cw308_stm32f4",),
    "sample-no-fpu": ("cw308_stm32f4", "--", "-DCONFIG_FPU=n"),
}


def build(name):
    if name in SAMPLES:
        return west_build(*SAMPLES[name], source="samples/kem")
    return west_build(*APPS[name])
