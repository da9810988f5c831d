"""The AES S-box as a circuit of 113 gates, checked against FIPS 197, and its C function.

The first two layers are from Boyar and Peralta, "A new combinational logic minimization technique
with applications to cryptology" (2010); the last is Calik's shorter one, which NIST's circuit
complexity project lists. As there, x0 and s0 are the most significant bits.
"""

import re
from typing import NamedTuple

CONSTANT = 0x63  # of the affine map; the circuit leaves it out
INPUTS = tuple(f"x{7 - bit}" for bit in range(8))
OUTPUTS = tuple(f"s{7 - bit}" for bit in range(8))

_CIRCUIT = """
y14=x3^x5 y13=x0^x6 y9=x0^x3 y8=x0^x5 t0=x1^x2 y1=t0^x7 y4=y1^x3 y12=y13^y14 y2=y1^x0 y5=y1^x6
y3=y5^y8 t1=x4^y12 y15=t1^x5 y20=t1^x1 y6=y15^x7 y10=y15^t0 y11=y20^y9 y7=x7^y11 y17=y10^y11
y19=y10^y8 y16=t0^y11 y21=y13^y16 y18=x0^y16

t2=y12&y15 t3=y3&y6 t4=t3^t2 t5=y4&x7 t6=t5^t2 t7=y13&y16 t8=y5&y1 t9=t8^t7 t10=y2&y7 t11=t10^t7
t12=y9&y11 t13=y14&y17 t14=t13^t12 t15=y8&y10 t16=t15^t12 t17=t4^t14 t18=t6^t16 t19=t9^t14
t20=t11^t16 t21=t17^y20 t22=t18^y19 t23=t19^y21 t24=t20^y18
t25=t21^t22 t26=t21&t23 t27=t24^t26 t28=t25&t27 t29=t28^t22 t30=t23^t24 t31=t22^t26 t32=t31&t30
t33=t32^t24 t34=t23^t33 t35=t27^t33 t36=t24&t35 t37=t36^t34 t38=t27^t36 t39=t29&t38 t40=t25^t39
t41=t40^t37 t42=t29^t33 t43=t29^t40 t44=t33^t37 t45=t42^t41
z0=t44&y15 z1=t37&y6 z2=t33&x7 z3=t43&y16 z4=t40&y1 z5=t29&y7 z6=t42&y11 z7=t45&y17 z8=t41&y10
z9=t44&y12 z10=t37&y3 z11=t33&y4 z12=t43&y13 z13=t40&y5 z14=t29&y2 z15=t42&y9 z16=t45&y14 z17=t41&y8

c1=z15^z16 c2=z10^c1 c3=z9^c2 c4=z0^z2 c5=z1^z0 c6=z3^z4 c7=z12^c4 c8=z7^c6 c9=z8^c7 c10=c8^c9
c11=c6^c5 c12=z3^z5 c13=z13^c1 c14=c4^c12 s3=c3^c11 c16=z6^c8 c17=z14^c10 c18=c13^c14 s7=z12^c18
c20=z15^c16 c21=c2^z11 s0=c3^c16 s6=c10^c18 s4=c14^s3 s1=s3^c16 c26=c17^c20 s2=c26^z17 s5=c21^c17
"""


class Gate(NamedTuple):
    result: str
    left: str
    operator: str
    right: str


def times(a: int, b: int) -> int:
    """The product in the field of section 4."""
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (product >> 7) * 0x11B ^ (b >> bit & 1) * a
    return product


def linear_part() -> list[int]:
    """The S-box of section 5.1.1 without its constant. The powers of 3 give the inverses."""
    powers = [1]
    while len(powers) < 255:
        powers.append(times(powers[-1], 3))
    box = [0] * 256
    for exponent, element in enumerate(powers):
        for left in range(5):
            box[element] ^= powers[-exponent] * 0x101 >> 8 - left & 0xFF
    return box


def parse(circuit: str) -> list[Gate]:
    """The gates of a circuit, once they have given the right answer for all 256 inputs."""

    def planes(values: list[int]) -> list[int]:
        return [sum((v >> bit & 1) << i for i, v in enumerate(values)) for bit in range(8)]

    gates = [Gate(*parts) for parts in re.findall(r"(\w+)=(\w+)([&^])(\w+)", circuit)]
    wires = dict(zip(INPUTS, planes(list(range(256))), strict=True))
    for result, left, operator, right in gates:
        a, b = wires[left], wires[right]
        wires[result] = a & b if operator == "&" else a ^ b
    assert [wires[name] for name in OUTPUTS] == planes(linear_part()), "not the S-box"
    return gates


GATES = parse(_CIRCUIT)


def outputs() -> dict[str, str]:
    lines = [
        '#include "kernels/aes_planes.h"',
        "",
        "void pqlab_aes_substitute(uint32_t planes[8]) {",
        *(f"    const uint32_t {name} = planes[{bit}];" for bit, name in enumerate(INPUTS)),
        *(f"    const uint32_t {g.result} = {g.left} {g.operator} {g.right};" for g in GATES),
        *(
            f"    planes[{bit}] = {'~' * (CONSTANT >> bit & 1)}{name};"
            for bit, name in enumerate(OUTPUTS)
        ),
        "}",
    ]
    return {"kernels/portable/aes_sbox.c": "\n".join(lines) + "\n"}
