/* Serves calls into the library over standard input and output, so that it can run under the
 * sanitizers while the tests stay in Python. Every buffer is a heap block that ends where it does.
 *
 * Request: twelve headers, for the function and its arguments, then `size` bytes for each.
 * Reply: the result, then the bytes of each buffer.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBER, SYMBOL, BUFFER };
enum { ITEMS = 12 };

typedef struct {
    uint64_t kind;
    uint64_t value; /* a number, or how far to misalign a buffer */
    uint64_t size;
} header;

uintptr_t support_call(const uintptr_t *request);

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "host_main: %s\n", what);
        _Exit(1);
    }
}

static uintptr_t receive(void *program, const header *item, uint8_t **block) {
    if (item->kind == NUMBER) {
        return item->value;
    }
    *block = malloc(item->value + item->size);
    require(*block != NULL, "out of memory");
    uint8_t *data = *block + item->value;
    require(fread(data, 1, item->size, stdin) == item->size, "short request");
    if (item->kind == BUFFER) {
        return (uintptr_t)data;
    }
    void *address = dlsym(program, (const char *)data);
    require(address != NULL, "unknown symbol");
    return (uintptr_t)address;
}

int main(void) {
    void *program = dlopen(NULL, RTLD_NOW);
    header items[ITEMS];
    while (fread(items, sizeof items, 1, stdin) == 1) {
        uintptr_t request[ITEMS];
        uint8_t *blocks[ITEMS] = {0};
        for (size_t i = 0; i < ITEMS; i++) {
            request[i] = receive(program, &items[i], &blocks[i]);
        }
        const uint32_t result = (uint32_t)support_call(request);
        fwrite(&result, sizeof result, 1, stdout);
        for (size_t i = 0; i < ITEMS; i++) {
            if (items[i].kind == BUFFER) {
                fwrite(blocks[i] + items[i].value, 1, items[i].size, stdout);
            }
            free(blocks[i]);
        }
        fflush(stdout);
    }
    return 0;
}
