#include "app/zephyr/known_answers.h"

#include <string.h>

/* tests/zephyr/test_known_answers.py recomputes these, and prints the row for a new operation. */
static const struct {
    const char *scheme;
    const char *name;
    uint32_t crc;
} answers[] = {
    {"lightsaber", "keygen", 0x644c3810},
    {"lightsaber", "encaps", 0x7a5635fa},
    {"lightsaber", "decaps", 0x84a94fa7},
    {"saber", "keygen", 0xde9c3b7f},
    {"saber", "encaps", 0x6cdae718},
    {"saber", "decaps", 0xd5d754e5},
    {"firesaber", "keygen", 0xd9f8ebce},
    {"firesaber", "encaps", 0xeff9c90f},
    {"firesaber", "decaps", 0x0ac684d9},
    {"ml-kem-512", "keygen", 0xe838ab52},
    {"ml-kem-512", "encaps", 0xa5a9537e},
    {"ml-kem-512", "decaps", 0x31d1d767},
    {"ml-kem-768", "keygen", 0x62d2c5f5},
    {"ml-kem-768", "encaps", 0x30c00a72},
    {"ml-kem-768", "decaps", 0xbf1315ad},
    {"ml-kem-1024", "keygen", 0x74728fb0},
    {"ml-kem-1024", "encaps", 0xbce8028e},
    {"ml-kem-1024", "decaps", 0x4dc3057d},
    {"kyber512", "keygen", 0xb7102f79},
    {"kyber512", "encaps", 0x7b14bf81},
    {"kyber512", "decaps", 0x2de67495},
    {"kyber768", "keygen", 0xad901e27},
    {"kyber768", "encaps", 0x5f5f0936},
    {"kyber768", "decaps", 0x0f0d5d08},
    {"kyber1024", "keygen", 0x23b83252},
    {"kyber1024", "encaps", 0xdfa59a81},
    {"kyber1024", "decaps", 0x3ca21561},
    {"ntruhps2048677", "keygen", 0x9c8de5fb},
    {"ntruhps2048677", "encaps", 0x417f0570},
    {"ntruhps2048677", "decaps", 0x8462a19f},
    {"ntruhps4096821", "keygen", 0x4e111ab7},
    {"ntruhps4096821", "encaps", 0xd32e0783},
    {"ntruhps4096821", "decaps", 0xbd827786},
    {"ntruhrss701", "keygen", 0xf317024b},
    {"ntruhrss701", "encaps", 0x4096adcd},
    {"ntruhrss701", "decaps", 0x0c394a45},
    {"sntrup761", "keygen", 0x0e862ad1},
    {"sntrup761", "encaps", 0xc222e07b},
    {"sntrup761", "decaps", 0x286edb53},
    {"ntrulpr761", "keygen", 0x97e77a4e},
    {"ntrulpr761", "encaps", 0xbcbc9db4},
    {"ntrulpr761", "decaps", 0x977e85fb},
    {"ml-dsa-44", "keygen", 0x62e6e9f9},
    {"ml-dsa-44", "sign", 0x03b2082f},
    {"ml-dsa-44", "sign-mu", 0x5b38ae09},
    {"ml-dsa-65", "keygen", 0x6bef56d6},
    {"ml-dsa-65", "sign", 0x1d2ea8f6},
    {"ml-dsa-65", "sign-mu", 0x0c866ba9},
    {"ml-dsa-87", "keygen", 0x06b776e1},
    {"ml-dsa-87", "sign", 0x0214c35a},
    {"ml-dsa-87", "sign-mu", 0xe15ffe40},
    {"dilithium2", "keygen", 0x35cbce1c},
    {"dilithium2", "sign", 0x53796dcf},
    {"dilithium2", "sign-mu", 0x21b05b6e},
    {"dilithium3", "keygen", 0x9513df33},
    {"dilithium3", "sign", 0xed126d74},
    {"dilithium3", "sign-mu", 0xf24f4152},
    {"dilithium5", "keygen", 0xafbb800e},
    {"dilithium5", "sign", 0xf37f6e68},
    {"dilithium5", "sign-mu", 0xab4709d9},
    {"lightsaber", "inner-product", 0x6906dda2},
    {"saber", "inner-product", 0x73b13723},
    {"firesaber", "inner-product", 0x3e58e0a8},
    {"keccak", "f1600", 0xf4379573},
    {"keccak", "sha3-512", 0xffe9f8c1},
};

bool known_answer(const operation *of, uint32_t *crc) {
    for (size_t i = 0; i < sizeof answers / sizeof answers[0]; i++) {
        if (strcmp(answers[i].scheme, of->scheme.name) == 0 &&
            strcmp(answers[i].name, of->row->name) == 0) {
            *crc = answers[i].crc;
            return true;
        }
    }
    return false;
}
