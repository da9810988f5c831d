/* The tree of `pq` commands, with their help and completion. */
#include "app/zephyr/commands.h"

#include "app/zephyr/arguments.h"

/* Options are offered after a scheme and after each other. */
SHELL_STATIC_SUBCMD_SET_CREATE(masked_option, {.syntax = MASKED_OPTION}, SHELL_SUBCMD_SET_END);
SHELL_STATIC_SUBCMD_SET_CREATE(full_option, {.syntax = FULL_OPTION}, SHELL_SUBCMD_SET_END);
SHELL_STATIC_SUBCMD_SET_CREATE(both_options, {.syntax = MASKED_OPTION, .subcmd = &full_option},
                               {.syntax = FULL_OPTION, .subcmd = &masked_option},
                               SHELL_SUBCMD_SET_END);
SHELL_STATIC_SUBCMD_SET_CREATE(verify_options, {.syntax = CONTEXT_OPTION}, SHELL_SUBCMD_SET_END);
SHELL_STATIC_SUBCMD_SET_CREATE(sign_options, {.syntax = CONTEXT_OPTION},
                               {.syntax = DETERMINISTIC_OPTION, .subcmd = &both_options},
                               {.syntax = FULL_OPTION, .subcmd = &masked_option},
                               {.syntax = MASKED_OPTION, .subcmd = &full_option},
                               SHELL_SUBCMD_SET_END);

/* Defines `set` as the schemes that have the operation `name`, each followed by `options`. */
#define SCHEME_SET(set, name, options)                                                             \
    static void set##_at(size_t index, struct shell_static_entry *entry) {                         \
        *entry =                                                                                   \
            (struct shell_static_entry){.syntax = scheme_with(name, index), .subcmd = &(options)}; \
    }                                                                                              \
    SHELL_DYNAMIC_CMD_CREATE(set, set##_at)

SCHEME_SET(keygen_schemes, "keygen", both_options);
SCHEME_SET(encaps_schemes, "encaps", both_options);
SCHEME_SET(decaps_schemes, "decaps", both_options);
SCHEME_SET(sign_schemes, "sign-mu", sign_options);
SCHEME_SET(verify_schemes, "verify-mu", verify_options);
SCHEME_SET(all_schemes, NULL, masked_option);

#define OPERATION_USAGE "SCHEME [" MASKED_OPTION "] [" FULL_OPTION "]"
#define VERIFY_USAGE "SCHEME [\"MESSAGE\"] [" CONTEXT_OPTION " TEXT]"
#define SIGN_USAGE VERIFY_USAGE " [" DETERMINISTIC_OPTION "] [" MASKED_OPTION "] [" FULL_OPTION "]"
#define TABLE_USAGE "[SCHEME] [" MASKED_OPTION "]"

SHELL_STATIC_SUBCMD_SET_CREATE(
    pq_commands,
    SHELL_CMD(list, &all_schemes, SHELL_HELP("List the operations", TABLE_USAGE), command_list),
    SHELL_CMD(keygen, &keygen_schemes, SHELL_HELP("Make a key pair and keep it", OPERATION_USAGE),
              command_operation),
    SHELL_CMD(encaps, &encaps_schemes, SHELL_HELP("Encapsulate to the kept key", OPERATION_USAGE),
              command_operation),
    SHELL_CMD(decaps, &decaps_schemes,
              SHELL_HELP("Decapsulate the kept ciphertext", OPERATION_USAGE), command_decaps),
    SHELL_CMD(sign, &sign_schemes, SHELL_HELP("Sign with the kept key", SIGN_USAGE), command_sign),
    SHELL_CMD(verify, &verify_schemes, SHELL_HELP("Verify the kept signature", VERIFY_USAGE),
              command_verify),
    SHELL_CMD(bench, &all_schemes, SHELL_HELP("Print cycles and stack use", TABLE_USAGE),
              command_bench),
    SHELL_CMD(selftest, &all_schemes, SHELL_HELP("Check known answers and the RNG", TABLE_USAGE),
              command_selftest),
    SHELL_SUBCMD_SET_END);

static int command_pq(const struct shell *sh, size_t argc, char **argv) {
    if (argc > 1) {
        shell_error(sh, "error: there is no command '%s'", argv[1]);
    }
    shell_help(sh);
    return argc > 1 ? -EINVAL : 0;
}

SHELL_CMD_REGISTER(pq, &pq_commands, "Post-quantum operations", command_pq);
