#define _POSIX_C_SOURCE 200809L
#include "platform.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

/* Returns a UTF-8 copy of `text` that the caller frees, or NULL if out of memory. */
static char *convert_to_utf8(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *utf8_text = malloc((size_t)size);
    if (utf8_text) WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8_text, size, NULL, NULL);
    return utf8_text;
}

/* `main` would receive its arguments in the ANSI code page, which cannot represent every path. */
int wmain(int argc, wchar_t **wide_argv) {
    /* In text mode, the byte 0x1A ends the input, and each LF is written as CRLF. */
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    char **argv = calloc((size_t)argc + 1, sizeof *argv);
    bool ok = argv != NULL;
    for (int i = 0; ok && i < argc; i++) ok = (argv[i] = convert_to_utf8(wide_argv[i])) != NULL;
    if (!ok) fputs("Error: out of memory\n", stderr);
    int exit_status = ok ? run_program(argc, argv) : 1;
    for (int i = 0; argv && i < argc; i++) free(argv[i]);
    free(argv);
    return exit_status;
}

FILE *open_file(const char *path) {
    int length = MultiByteToWideChar(CP_UTF8, 0, path, -1, NULL, 0);
    wchar_t *wide_path = calloc((size_t)length, sizeof *wide_path);
    if (!wide_path) return NULL;
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide_path, length);
    FILE *file = _wfopen(wide_path, L"rb");
    free(wide_path);
    return file;
}

double get_monotonic_ms(void) {
    LARGE_INTEGER tick_count, ticks_per_second;
    QueryPerformanceCounter(&tick_count);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)tick_count.QuadPart * 1e3 / (double)ticks_per_second.QuadPart;
}
#else
#include <time.h>

int main(int argc, char **argv) { return run_program(argc, argv); }

FILE *open_file(const char *path) { return fopen(path, "rb"); }

double get_monotonic_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
#endif
