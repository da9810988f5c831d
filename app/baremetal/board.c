/* Clocks, UART, trigger and cycle counter. Pins are those of the CW308 STM32F4 board. */
#include "app/baremetal/board.h"

#include "app/baremetal/stm32f405.h"
#include "app/src/port.h"

enum { BAUD = 230400, PIN_TX = 9, PIN_RX = 10, PIN_TRIGGER = 12 };

/* With EXTERNAL_CLOCK_HZ the core runs straight from a clock on PH0, as a scope gives it. The RNG
 * stays on the PLL, and random.S's wait, counted for CORE_HZ, only gets longer. */
#ifdef EXTERNAL_CLOCK_HZ
_Static_assert(EXTERNAL_CLOCK_HZ <= CORE_HZ,
               "a faster core would not wait long enough for the RNG");
enum { CLOCK_HZ = EXTERNAL_CLOCK_HZ, CLOCK_SOURCE = 1, CLOCK_STATUS = 1 << 2 };
enum { RCC_CR_HSEON = 1 << 16, RCC_CR_HSERDY = 1 << 17, RCC_CR_HSEBYP = 1 << 18 };
#else
enum { CLOCK_HZ = CORE_HZ, CLOCK_SOURCE = RCC_CFGR_SW_PLL, CLOCK_STATUS = RCC_CFGR_SWS_PLL };
#endif

static void start_clocks(void) {
    FLASH_ACR = 0; /* no wait states; no caches or prefetch, whose state would change timing */
    RCC_PLLCFGR = (RCC_PLLCFGR & ~RCC_PLLCFGR_FIELDS) | PLL_M | (PLL_N << 6) |
                  ((PLL_P / 2 - 1) << 16) | (PLL_Q << 24); /* source 0 is HSI */
    RCC_CR |= RCC_CR_PLLON;
    while ((RCC_CR & RCC_CR_PLLRDY) == 0) {
    }
#ifdef EXTERNAL_CLOCK_HZ
    RCC_CR |= RCC_CR_HSEBYP; /* it can be written only while HSE is off */
    RCC_CR |= RCC_CR_HSEON;
    while ((RCC_CR & RCC_CR_HSERDY) == 0) {
    }
#endif
    RCC_CFGR = CLOCK_SOURCE; /* and every bus undivided */
    while ((RCC_CFGR & RCC_CFGR_SWS) != CLOCK_STATUS) {
    }
    RCC_AHB1ENR |= RCC_AHB1ENR_GPIOA;
    RCC_AHB2ENR |= RCC_AHB2ENR_RNG;
    RCC_APB2ENR |= RCC_APB2ENR_USART1;
    (void)RCC_APB2ENR; /* a peripheral answers only two bus cycles after its clock starts */
}

/* Sets field number `index` of a register made of fields of `bits` bits. */
static void set_field(volatile uint32_t *reg, unsigned bits, unsigned index, uint32_t value) {
    const uint32_t field = ((1U << bits) - 1) << (bits * index);
    *reg = (*reg & ~field) | (value << (bits * index));
}

static void start_uart(void) {
    USART1_BRR = (CLOCK_HZ + BAUD / 2) / BAUD; /* at 24 MHz 104, which is 0.16% fast */
    USART1_CR1 = USART_CR1_UE | USART_CR1_TE | USART_CR1_RE;
    set_field(&GPIOA_PUPDR, 2, PIN_RX, GPIO_PULL_UP);
    for (unsigned pin = PIN_TX; pin <= PIN_RX; pin++) {
        set_field(&GPIOA_AFRH, 4, pin - 8, GPIO_AF_USART1);
        set_field(&GPIOA_MODER, 2, pin, GPIO_MODE_ALTERNATE);
    }
}

void board_start(void) {
    start_clocks();
    start_uart();
    port_trigger(false);
    set_field(&GPIOA_OSPEEDR, 2, PIN_TRIGGER, GPIO_SPEED_HIGH);
    set_field(&GPIOA_MODER, 2, PIN_TRIGGER, GPIO_MODE_OUTPUT);
    port_cycles_enable();
}

/* Reading the status and then the data also clears an overrun; the frame's CRC shows the loss. */
uint8_t board_receive(void) {
    while ((USART1_SR & USART_SR_RXNE) == 0) {
    }
    return (uint8_t)USART1_DR;
}

void port_send(uint8_t byte) {
    while ((USART1_SR & USART_SR_TXE) == 0) {
    }
    USART1_DR = byte;
}

void port_trigger(bool high) {
    /* BSRR's low half sets pins and its high half resets them. */
    GPIOA_BSRR = (1U << (PIN_TRIGGER + 16)) >> (16 * high);
}

uint32_t port_clock_hz(void) {
    return CLOCK_HZ;
}

void port_cycles_enable(void) {
    DEMCR |= DEMCR_TRCENA;
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;
}

void port_cycles_restart(void) {
    DWT_CYCCNT = 0;
}

uint32_t port_cycles(void) {
    return DWT_CYCCNT;
}

/* RM0090's recovery from a seed error: clear the flag, then clear and set RNGEN. */
void port_random_restart(void) {
    RNG_SR = 0;
    RNG_CR = 0;
    RNG_CR = RNG_CR_RNGEN;
}
