"""The AES S-box as a circuit of 112 gates, checked against FIPS 197, and its C functions.

It derives from the circuit of Boyar and Peralta, "A new combinational logic minimization technique
with applications to cryptology" (2010), with Calik's shorter last layer. Simulated annealing
rewrote and reordered the gates so that fourteen registers need only four spills. The circuit leaves
out the constant 0x63 of the affine map.
"""

import re
from typing import NamedTuple

from codegen.common.c import only_for

INPUTS = tuple(f"x{bit}" for bit in range(8))
OUTPUTS = tuple(f"s{bit}" for bit in range(8))

_CIRCUIT = """
t0=x3^x2 t1=t0^x1 t2=x7^x2 t3=t2^x4 t4=t1^x6 t5=t1^x5 t6=t4^x0 t7=t3^x5 t8=t3^x1 t9=t7^t4 t10=x4^x2
t11=t7|t10 t12=t3^x2 t13=t9&t2 t14=t11^t0 t15=t8|t0 t16=t4&t12 t17=t6^t5 t18=t13^t16 t19=t14^t16
t20=t15^x1 t21=t17^t9 t22=t17^x4 t23=t17&~x1 t24=t23^t19 t25=t22^t8 t26=t25|t21 t27=t22^t12
t28=t26^t19 t29=t28^t20 t30=t22|x0 t31=t30^t28 t32=t6|t27 t33=t32^t24 t34=t31^t18 t35=t33^t18
t36=t8^t10 t37=t36&t5 t38=t37^t24 t39=t29&~t38 t40=t29&~t39 t41=t34^t39 t42=t38^t35 t43=t41&t35
t44=t42^t43 t45=t44&t22 t46=t44^t40 t47=t46&t42 t48=t40^t42 t49=t47^t40 t50=t34&~t48 t51=t50^t29
t52=t51&~t49 t53=t52^t34 t54=t47^t35 t55=t44&x0 t56=t17^t5 t57=t21^x0 t58=t36^t27 t59=t57&t54
t60=t54&t8 t61=t53&t36 t62=t54^t44 t63=t56&t51 t64=t51&t27 t65=t54^t53 t66=t53^t51 t67=t53&t5
t68=t66&t17 t69=t68^t67 t70=t59^t55 t71=t64^t61 t72=t67^t63 t73=t21^t17 t74=t62&t21 t75=t74^t59
t76=t66&t58 t77=t76^t61 t78=t62&t25 t79=t75^t69 t80=t66^t62 t81=t58^t25 t82=t80&t73 t83=t73^t4
t84=t82^t70 t85=t83&t65 t86=t72^t70 t87=t81&t80 t88=t80^t65 t89=t85^t69 t90=t81^t10 t91=t10&t65
t92=t90&t88 t93=t89^t84 t94=t91^t92 t95=t94^t78 t96=t79^t60 s4=t95^t96 t97=t88&t4 t98=t97^t89
t99=t98^t92 s6=t98^s4 t100=t93^t71 t101=t100^t99 t102=t100^t45 s3=s4^t86 s2=t102^t95 t103=t94^t77
s0=t103^t86 s1=s0^t93 s7=s6^t79 s5=t101^t87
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

    gates = [Gate(*parts) for parts in re.findall(r"(\w+)=(\w+)(&~|[&|^])(\w+)", circuit)]
    wires = dict(zip(INPUTS, planes(list(range(256))), strict=True))
    for result, left, operator, right in gates:
        a, b = wires[left], wires[right]
        wires[result] = {"^": a ^ b, "&": a & b, "&~": a & ~b, "|": a | b}[operator]
    assert [wires[name] for name in OUTPUTS] == planes(linear_part()), "not the S-box"
    return gates


GATES = parse(_CIRCUIT)


def c_body(kind: str) -> list[str]:
    """Statements that replace `planes`, for any type with C's bitwise operators."""
    lines = [f"const {kind} {name} = planes[{bit}];" for bit, name in enumerate(INPUTS)]
    for result, left, operator, right in GATES:
        lines.append(f"const {kind} {result} = {left} {operator[0]} {operator[1:]}{right};")
    lines += [f"planes[{bit}] = {name};" for bit, name in enumerate(OUTPUTS)]
    return [f"    {line}" for line in lines]


def outputs() -> dict[str, str]:
    portable = [
        '#include "kernels/aes_planes.h"',
        "",
        "void pqlab_aes_substitute(uint32_t planes[8]) {",
        *c_body("uint32_t"),
        "}\n",
    ]
    neon = [
        "#include <arm_neon.h>",
        "",
        "static inline __attribute__((always_inline)) void substitute(uint8x16_t planes[8]) {",
        *c_body("uint8x16_t"),
        "}\n",
    ]
    return {
        "kernels/portable/aes_sbox.c": "\n".join(portable),
        "kernels/neon/aes_sbox.h": only_for("NEON", "\n".join(neon)),
    }
