/* Parses each line of stdin, and prints one line of JSON for it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "deixis.h"
#include "platform.h"

/* A line truncated to this size still exceeds the limit of 4096 characters, so its status is DEIXIS_TOO_LONG. */
enum { MAX_LINE_BYTES = 4 * (4096 + 2) };

static const char USAGE[] =
    "usage: parse MODEL.onnx [--values FILE] [--context-intent NAME [--context-slot NAME]] [--resolve] [--time]"
    " < LINES\n";

typedef struct {
    const char *model_path, *values_path;
    deixis_request request;
    bool should_print_time;
} arguments;

/* Returns false if `argv` does not follow USAGE. */
static bool parse_arguments(int argc, char **argv, arguments *parsed) {
    if (argc < 2 || argv[1][0] == '-') return false;
    parsed->model_path = argv[1];
    for (int i = 2; i < argc; i++) {
        bool has_value = i + 1 < argc;
        if (strcmp(argv[i], "--time") == 0)
            parsed->should_print_time = true;
        else if (strcmp(argv[i], "--resolve") == 0)
            parsed->request.resolve = true;
        else if (has_value && strcmp(argv[i], "--values") == 0)
            parsed->values_path = argv[++i];
        else if (has_value && strcmp(argv[i], "--context-intent") == 0)
            parsed->request.context_intent = argv[++i];
        else if (has_value && strcmp(argv[i], "--context-slot") == 0)
            parsed->request.context_slot = argv[++i];
        else
            return false;
    }
    return true;
}

static deixis_values *load_values(const deixis_parser *parser, const char *path, deixis_error *error) {
    FILE *file = open_file(path);
    char *content = NULL;
    size_t length = 0;
    bool ok = file != NULL;
    while (ok && !feof(file)) {
        size_t capacity = 2 * length + BUFSIZ;
        char *larger_content = realloc(content, capacity);
        if (larger_content) length += fread((content = larger_content) + length, 1, capacity - length, file);
        ok = larger_content && !ferror(file);
    }
    if (!ok) snprintf(error->message, sizeof error->message, "cannot read %s: %s", path, strerror(errno));
    deixis_values *values = ok ? deixis_index_values(parser, content, length, error) : NULL;
    if (file) fclose(file);
    free(content);
    return values;
}

static bool read_line(char line[MAX_LINE_BYTES], size_t *length) {
    int byte;
    for (*length = 0; (byte = getchar()) != EOF && byte != '\n';)
        if (*length < MAX_LINE_BYTES) line[(*length)++] = (char)byte;
    if (byte == EOF && *length == 0) return false;
    if (*length && line[*length - 1] == '\r') --*length;
    return true;
}

static bool parse_lines(const deixis_parser *parser, const arguments *parsed, deixis_error *error) {
    static char line[MAX_LINE_BYTES];
    for (size_t length; read_line(line, &length);) {
        double start_ms = get_monotonic_ms();
        deixis_result *result = deixis_parse_request(parser, line, length, &parsed->request, error);
        if (!result) return false;
        if (parsed->should_print_time) fprintf(stderr, "%.4f ms\n", get_monotonic_ms() - start_ms);
        bool has_json = result->json != NULL;
        if (has_json) puts(result->json);
        deixis_free(result);
        if (!has_json) {
            snprintf(error->message, sizeof error->message, "the model has no output `json`: run deixis export again");
            return false;
        }
        if (fflush(stdout) != 0) break;
    }
    snprintf(error->message, sizeof error->message, "cannot read stdin or write stdout");
    return !ferror(stdin) && !ferror(stdout);
}

int run_program(int argc, char **argv) {
    arguments parsed = {0};
    if (!parse_arguments(argc, argv, &parsed)) {
        fputs(USAGE, stderr);
        return 2;
    }
#ifdef __GLIBC__
    /* With a fixed threshold, glibc unmaps the weight buffers that onnxruntime frees during loading. */
    mallopt(M_MMAP_THRESHOLD, 64 * 1024);
#endif
    deixis_error error;
    deixis_parser *parser = deixis_open(parsed.model_path, &error);
    deixis_values *values = parser && parsed.values_path ? load_values(parser, parsed.values_path, &error) : NULL;
    parsed.request.values = values;
    bool ok = parser && (values || !parsed.values_path) && parse_lines(parser, &parsed, &error);
    if (!ok) fprintf(stderr, "Error: %s\n", error.message);
    deixis_free_values(values);
    deixis_close(parser);
    return ok ? 0 : 1;
}
