/* Puts the shell thread's stack, which console.c defines, first in SRAM: see stack.overlay. */
SECTION_PROLOGUE(pqlab_stack, (NOLOAD),)
{
	*libapp.a:console.c.obj(.noinit.*)
} GROUP_NOLOAD_LINK_IN(RAMABLE_REGION, RAMABLE_REGION)

ASSERT(ADDR(pqlab_stack) == 0x20000000 && SIZEOF(pqlab_stack) >= CONFIG_SHELL_STACK_SIZE,
       "the operations' stack must come first in SRAM")
