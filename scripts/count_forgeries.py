"""Count the skips in unmasked decapsulation that let one forged coefficient pass."""

import argparse

from pqlab_capture.checks.faults.forgeries import census_image, take_census
from pqlab_capture.firmware.cpus import DEFAULT_CPU
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS

SETS = {kem.name: kem for kem in (*MLKEM_SETS, *SABER_SETS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schemes", nargs="+", choices=SETS, metavar="SCHEME")
    parser.add_argument("--profile", default="speed")
    parser.add_argument("--cpu", default=DEFAULT_CPU)
    parser.add_argument("--compiler", default="gcc")
    parser.add_argument("--seed", type=int, default=0, help="chooses the key and the message")
    options = parser.parse_args()
    for kem in map(SETS.__getitem__, options.schemes):
        image = census_image(kem, options.profile, options.cpu, options.compiler)
        census = take_census(kem, image, options.seed)
        print(
            f"{kem.name}: {census.skips:,} simulated skips, {census.dangerous.total():,} "
            f"dangerous, for {len(census.ciphertexts):,} ciphertexts"
        )
        print("part  change    matching  dangerous  function")
        for each, count in sorted(census.matching.items()):
            change = "one bit" if each.is_one_bit else "more bits"
            print(f"{each.part:6}{change:9}{count:9,}{census.dangerous[each]:11,}  {each.function}")


if __name__ == "__main__":
    main()
