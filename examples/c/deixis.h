/* Runs a Deixis single-file model on onnxruntime. C11, and usable from C++.
 *
 * Ownership: release a parser with deixis_close, a result with deixis_free, and values with deixis_free_values. No
 * function retains a pointer to its arguments. Results and values refer to their parser, so close the parser last.
 * Several threads may call deixis_parse on one parser concurrently.
 */
#ifndef DEIXIS_H
#define DEIXIS_H

#include <stdbool.h>
#include <stddef.h>

/* Define DEIXIS_BUILD_DLL when compiling deixis.c into a Windows DLL. Programs that use the DLL define nothing. */
#if defined(_WIN32) && defined(DEIXIS_BUILD_DLL)
#define DEIXIS_API __declspec(dllexport)
#else
#define DEIXIS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct deixis_parser deixis_parser;
typedef struct deixis_values deixis_values; /* immutable, so threads can share it */

typedef struct {
    char message[512]; /* one line */
} deixis_error;

typedef enum { DEIXIS_PARSED, DEIXIS_DECLINED, DEIXIS_TOO_LONG, DEIXIS_INVALID_UTF8 } deixis_status;

typedef struct {
    size_t start, end; /* half-open byte offsets into the text */
} deixis_span;

/* An intent or a slot with words. An intent's children are slots, and a slot's are intents. */
typedef struct deixis_node {
    bool is_intent;
    const char *name;
    const char *role, *group; /* NULL if absent */
    const deixis_span *spans;
    size_t span_count;
    const struct deixis_node *first_child, *next_sibling;
} deixis_node;

typedef struct {
    deixis_status status;
    double confidence;
    const deixis_node *root; /* NULL unless status is DEIXIS_PARSED */
    const char *reason;      /* NULL if status is DEIXIS_PARSED */
    /* What `deixis parse` prints, NUL-terminated: the whole parse with its slot values, constant slots and
     * context slots, which `root` lacks. NULL if the model was exported by Deixis 0.5 or earlier. */
    const char *json;
} deixis_result;

typedef struct {
    deixis_span span;
    const char *slot;
} deixis_entity;

typedef struct {
    const char *const *intents; /* the allowed intents; any other gives DEIXIS_DECLINED. NULL allows all. */
    size_t intent_count;
    const deixis_entity *entities; /* the spans of known slot values in the text */
    size_t entity_count;
} deixis_options;

/* The arguments of deixis_parse_request. Initialize it to zeros, which are the defaults. */
typedef struct {
    deixis_options options;
    const deixis_values *values; /* known values in addition to the model's own */
    const char *context_intent;  /* the intent of the previous turn of a dialogue */
    const char *context_slot;    /* the slot that the program asked for; requires context_intent */
    bool resolve;                /* whether slots of the types number and ordinal get numbers as values */
} deixis_request;

/* Loads the model at `model_path`, which is UTF-8 on Windows too.
 * On failure, returns NULL and fills `error`, which may be NULL.
 * Disables telemetry by setting ORT_DISABLE_TELEMETRY=1 if that variable is unset. setenv is not thread-safe, so if
 * other threads are already running, set the variable at start-up instead. */
DEIXIS_API deixis_parser *deixis_open(const char *model_path, deixis_error *error);

/* Parses the `length` bytes at `text`, which need not be NUL-terminated. `options` and `error` may be NULL.
 * Every text gives a result with a status. Returns NULL only if an option is invalid or onnxruntime fails. */
DEIXIS_API deixis_result *deixis_parse(const deixis_parser *parser, const char *text, size_t length,
                                       const deixis_options *options, deixis_error *error);

/* The same as deixis_parse, with known values, a dialogue context or typed numbers. `request` may be NULL. */
DEIXIS_API deixis_result *deixis_parse_request(const deixis_parser *parser, const char *text, size_t length,
                                               const deixis_request *request, deixis_error *error);

/* Indexes the `length` bytes at `lines` for any number of parses. Each line is UTF-8, and has a slot name, a value and
 * any synonyms, separated by tabs. Returns NULL if a line is invalid or onnxruntime fails. */
DEIXIS_API deixis_values *deixis_index_values(const deixis_parser *parser, const char *lines, size_t length,
                                              deixis_error *error);

/* Each of these accepts NULL. */
DEIXIS_API void deixis_free_values(deixis_values *values);
DEIXIS_API void deixis_free(deixis_result *result);
DEIXIS_API void deixis_close(deixis_parser *parser);

#ifdef __cplusplus
}
#endif
#endif
