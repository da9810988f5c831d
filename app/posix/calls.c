/* Calls single functions of the library, and measures them: calls COUNTER.
 *
 * Request: the function's address, a header for each argument, then the bytes of each buffer.
 * Reply: the result, the count, then the bytes of each buffer. The count includes the function's
 * return. Each buffer ends where its memory does, so that reading beyond it stops the program.
 */
#include <stdio.h>
#include <sys/mman.h>

#include <pqlab/lab.h>

#include "app/posix/counter.h"

enum { ARGUMENTS = 8, SLOT_BYTES = 65536 };
enum { NUMBER, BUFFER, WITHIN };

typedef uintptr_t word;
typedef uint32_t any_function(word, word, word, word, word, word, word, word);

typedef struct {
    uint64_t function;
    struct {
        uint32_t kind;
        uint32_t other; /* the argument that one WITHIN points into */
        uint64_t value; /* a number, a buffer's size, or an offset */
    } arguments[ARGUMENTS];
} call_request;

void pqlab_lab_stage(pqlab_stage stage) {
    (void)stage;
}

/* One instruction: its return. */
static void do_nothing(void) {}

__attribute__((noinline)) static uint32_t measure(word function, const word *a, uint32_t *result) {
    __asm__("" : "+r"(function)); /* so that every function is called alike */
    const uint32_t start = counter_read();
    *result = ((any_function *)function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    return counter_read() - start;
}

static bool serve(const call_request *request, uint8_t *const *ends) {
    word values[ARGUMENTS];
    for (size_t i = 0; i < ARGUMENTS; i++) {
        const size_t size = values[i] = request->arguments[i].value;
        if (request->arguments[i].kind == BUFFER) {
            if (size > SLOT_BYTES || fread(ends[i] - size, 1, size, stdin) != size) {
                return false;
            }
            values[i] = (word)(ends[i] - size);
        }
    }
    for (size_t i = 0; i < ARGUMENTS; i++) {
        if (request->arguments[i].kind == WITHIN) {
            values[i] += values[request->arguments[i].other % ARGUMENTS];
        }
    }
    uint32_t reply[2];
    const uint32_t harness = counter_is_exact() ? measure((word)do_nothing, values, reply) - 1 : 0;
    reply[1] = measure(request->function, values, reply) - harness;
    fwrite(reply, sizeof reply, 1, stdout);
    for (size_t i = 0; i < ARGUMENTS; i++) {
        if (request->arguments[i].kind == BUFFER) {
            fwrite((void *)values[i], 1, request->arguments[i].value, stdout);
        }
    }
    return fflush(stdout) == 0;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: calls COUNTER\n", stderr);
        return 2;
    }
    counter_open(arguments[1]);
    uint8_t *ends[ARGUMENTS];
    for (size_t i = 0; i < ARGUMENTS; i++) {
        uint8_t *slot =
            mmap(NULL, (size_t)2 * SLOT_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (slot == MAP_FAILED || mprotect(slot, SLOT_BYTES, PROT_READ | PROT_WRITE) != 0) {
            perror("calls");
            return 1;
        }
        ends[i] = slot + SLOT_BYTES;
    }
    call_request request;
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        if (!serve(&request, ends)) {
            return 1;
        }
    }
    return 0;
}
