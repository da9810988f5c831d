"""What operations leave behind on a simulated Cortex-M, and how long they take."""


def observe(m4, operations):
    """The distinct triples of dead stack, cycles and FPU registers that the operations give."""
    return {(m4.stack_after(operation), m4.cycles, m4.fpu_registers()) for operation in operations}
