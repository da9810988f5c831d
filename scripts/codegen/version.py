"""The C library's version, from pyproject.toml. CMake reads it from the header."""

import tomllib

from pqlab_capture.firmware.c_library import source_root


def outputs() -> dict[str, str]:
    version = tomllib.loads((source_root() / "pyproject.toml").read_text())["project"]["version"]
    major, minor, patch = map(int, version.split("."))
    header = f"""\
/* SPDX-License-Identifier: Apache-2.0 */
/* The library's version. */
#ifndef PQLAB_VERSION_H
#define PQLAB_VERSION_H

#ifdef __cplusplus
extern "C" {{
#endif

/* That of these headers. PQLAB_VERSION is major * 10000 + minor * 100 + patch, for #if. */
#define PQLAB_VERSION {major * 10000 + minor * 100 + patch}
#define PQLAB_VERSION_MAJOR {major}
#define PQLAB_VERSION_MINOR {minor}
#define PQLAB_VERSION_PATCH {patch}
#define PQLAB_VERSION_STRING "{version}"

/* The PQLAB_VERSION_STRING of the library that is linked. */
const char *pqlab_version(void);

#ifdef __cplusplus
}}
#endif

#endif
"""
    return {"include/pqlab/version.h": header}
