/* The STM32F405's memory map, for images whose functions the simulator calls directly. */
MEMORY
{
    flash (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    sram (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS
{
    .text : { *(.text .text.* .rodata .rodata.*) } > flash
    .data : { *(.data .data.*) } > sram AT > flash
    .bss : { *(.bss .bss.* COMMON) } > sram
}
