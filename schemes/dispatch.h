/* How a public function reaches a family's code, so that a program links only what it uses.
 *
 * A linker drops in two steps. It takes from an archive only the files that something names, and
 * then keeps only the sections that the program reaches. The first step chooses the families here,
 * and the second the operations:
 *
 * - A set holds the number of its family, and no pointer to its code.
 * - The file that defines the set also defines an entry for each operation, which points to it.
 * - A call looks in a table of that one operation's entries. Its references are weak, so they take
 *   no file from the archive.
 *
 * An entry is therefore missing only if no set of its family is in the program.
 */
#ifndef PQLAB_SCHEMES_DISPATCH_H
#define PQLAB_SCHEMES_DISPATCH_H

#include "schemes/families.h"

/* Other object formats have no such references, and link each operation for every family. */
#ifdef __ELF__
#define PQLAB_IF_LINKED __attribute__((weak))
#else
#define PQLAB_IF_LINKED
#endif

/* `struct pqlab_KIND_family` lists a kind's operations, and gives each one's type. */
#define PQLAB_ENTRY_TYPE(kind, operation)                                                          \
    __typeof__(((struct pqlab_##kind##_family *)0)->operation) const
#define PQLAB_ENTRY_NAME(kind, family, operation) pqlab_##family##_##kind##_##operation##_entry
#define PQLAB_ENTRY(kind, family, operation)                                                       \
    PQLAB_ENTRY_TYPE(kind, operation) PQLAB_ENTRY_NAME(kind, family, operation)

/* NOLINTBEGIN(bugprone-macro-parentheses): an attribute takes no parentheses */
#define PQLAB_DECLARE_ENTRY(family, kind, operation, linkage)                                      \
    extern PQLAB_ENTRY(kind, family, operation) linkage;
/* NOLINTEND(bugprone-macro-parentheses) */
#define PQLAB_TABLE_ROW(family, kind, operation, linkage)                                          \
    [PQLAB_FAMILY_##family] = &PQLAB_ENTRY_NAME(kind, family, operation),

/* The address of an operation's entry for the family `number`, or null if it is not in `list`. */
#define PQLAB_FIND_ENTRY(list, kind, operation, linkage, number)                                   \
    __extension__({                                                                                \
        list(PQLAB_DECLARE_ENTRY, kind, operation, linkage);                                       \
        static PQLAB_ENTRY_TYPE(kind, operation) *const entries[PQLAB_END_OF_##kind] = {           \
            NULL, list(PQLAB_TABLE_ROW, kind, operation, linkage)};                                \
        entries[number];                                                                           \
    })

#endif
