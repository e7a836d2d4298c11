/* The parts of the example program that differ between Windows and POSIX. The library does not use them. */
#ifndef DEIXIS_PLATFORM_H
#define DEIXIS_PLATFORM_H

#include <stdio.h>

/* Defined by the program, and called by the entry point in platform.c. Returns the exit status.
 * On Windows, `argv` has been converted to UTF-8, and the standard streams are in binary mode. */
int run_program(int argc, char **argv);

/* Opens the file at the UTF-8 `path` for reading bytes. Returns NULL and sets errno on failure. */
FILE *open_file(const char *path);

/* Returns the time in milliseconds since an arbitrary origin. */
double get_monotonic_ms(void);

#endif
