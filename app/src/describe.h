/* The records in which the device describes itself. Fields may be added only at a record's end. */
#ifndef PQLAB_APP_DESCRIBE_H
#define PQLAB_APP_DESCRIBE_H

#include "app/src/frame.h"

/* What the device record reports. Tools read it from the ELF, by this name. */
extern const char pqlab_build_identity[];

/* The library's profile: "speed", "stack" or "size". */
extern const char build_profile[];

server_status handle_describe(request *from);

#endif
