/* Says whether the update in the slot may be installed. */
#include <zephyr/kernel.h>

#include <pqlab/stack.h>

#include "update.h"

BUILD_ASSERT(CONFIG_MAIN_STACK_SIZE >= PQLAB_ML_DSA_65_VERIFY_MU_STACK_BYTES + 1024,
             "the stack must hold a verification, its callers and an interrupt's frame");

static const char *reason(int error) {
    switch (error) {
    case -ENOENT:
        return "the slot holds no update";
    case -EFBIG:
        return "the length does not fit the slot";
    case -EBADMSG:
        return "the signature is not valid";
    default:
        return "the slot cannot be read";
    }
}

int main(void) {
    struct update update;

    const int error = update_verify(FIXED_PARTITION(update_partition), &update);
    if (error != 0) {
        printk("refused: %s\n", reason(error));
        return 0;
    }
    /* A bootloader would now compare the version with its counter, and install the image. */
    printk("accepted: version %u, %u bytes\n", update.version, update.image_bytes);
    return 0;
}
