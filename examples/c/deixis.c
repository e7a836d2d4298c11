#define _POSIX_C_SOURCE 200809L
#include "deixis.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#endif

#include <onnxruntime_c_api.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_VERSION "1"
#define MIN_API_VERSION 23 /* onnxruntime 1.23; a program built with newer headers still runs on it */

enum { STATUS, CONFIDENCE, REASON, LABELS, PARENTS, SPAN_NODES, SPANS, JSON, OUTPUT_COUNT };
static const char *const OUTPUT_NAMES[] = {
    "status", "confidence", "reason", "labels", "parents", "span_nodes", "spans", "json",
};

struct deixis_parser {
    const OrtApi *ort;
    OrtEnv *env;
    OrtSession *session;
    OrtAllocator *allocator; /* onnxruntime's default allocator; not owned */
    char *label_text;        /* the deixis.labels metadata, split in place into the strings of `labels` */
    deixis_node *labels;
    size_t label_count;
    bool has_context, has_values; /* whether the model has these inputs; with `values`, it has the output `json` */
};

struct deixis_values {
    const deixis_parser *parser;
    OrtValue *index;
};

/* Formats a message into `error`, which may be NULL, and truncates it to one line. Always returns false. */
static bool set_error(deixis_error *error, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        error->message[strcspn(error->message, "\n")] = '\0';
    }
    return false;
}

/* Returns whether `status` is a success. Otherwise copies its message to `error` and releases it. */
static bool check_status(const OrtApi *ort, OrtStatus *status, deixis_error *error) {
    if (!status) return true;
    set_error(error, "%s", ort->GetErrorMessage(status));
    ort->ReleaseStatus(status);
    return false;
}

/* Calls an onnxruntime function and evaluates to true on success. `parser` and `error` must be in scope. */
#define ORT(call) check_status(parser->ort, parser->ort->call, error)

#ifdef _WIN32
/* _putenv_s updates both the C runtime's copy of the environment and the process's, which onnxruntime reads. */
static void disable_telemetry(void) {
    if (!GetEnvironmentVariableA("ORT_DISABLE_TELEMETRY", NULL, 0)) _putenv_s("ORT_DISABLE_TELEMETRY", "1");
}

/* Converts `path` from UTF-8 to the UTF-16 that onnxruntime takes on Windows, and creates the session. */
static bool load_model(deixis_parser *parser, const char *path, const OrtSessionOptions *options, deixis_error *error) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    if (!length) return set_error(error, "model_path must be valid UTF-8; got '%s'", path);
    wchar_t *wide_path = calloc((size_t)length, sizeof *wide_path);
    if (!wide_path) return set_error(error, "out of memory");
    MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide_path, length);
    bool ok = ORT(CreateSession(parser->env, wide_path, options, &parser->session));
    free(wide_path);
    return ok;
}
#else
static void disable_telemetry(void) {
    if (!getenv("ORT_DISABLE_TELEMETRY")) setenv("ORT_DISABLE_TELEMETRY", "1", 0);
}

static bool load_model(deixis_parser *parser, const char *path, const OrtSessionOptions *options, deixis_error *error) {
    return ORT(CreateSession(parser->env, path, options, &parser->session));
}
#endif

static bool create_session(deixis_parser *parser, const char *path, deixis_error *error) {
    OrtSessionOptions *options = NULL;
    bool ok = ORT(CreateEnv(ORT_LOGGING_LEVEL_FATAL, "deixis", &parser->env)) &&
              ORT(DisableTelemetryEvents(parser->env)) && ORT(GetAllocatorWithDefaultOptions(&parser->allocator)) &&
              ORT(CreateSessionOptions(&options)) && ORT(SetIntraOpNumThreads(options, 1)) &&
              ORT(SetInterOpNumThreads(options, 1)) &&
              ORT(AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0")) &&
              ORT(DisableMemPattern(options)) && /* it would cache an allocation plan for every text length */
              ORT(DisableCpuMemArena(options)) && /* it would retain the memory that indexed the values */
              load_model(parser, path, options, error);
    parser->ort->ReleaseSessionOptions(options);
    return ok;
}

/* NUL-terminates the field at `*cursor` and advances past it. Returns the field, or NULL if it is empty. */
static const char *read_field(char **cursor) {
    char *field = *cursor;
    *cursor += strcspn(field, "\t\n");
    if (**cursor) *(*cursor)++ = '\0';
    return *field ? field : NULL;
}

static bool parse_labels(deixis_parser *parser, deixis_error *error) {
    for (const char *c = parser->label_text; *c; c++) parser->label_count += *c == '\n';
    parser->labels = calloc(parser->label_count + 1, sizeof *parser->labels);
    if (!parser->labels) return set_error(error, "out of memory");
    char *cursor = parser->label_text;
    for (size_t id = 0; id < parser->label_count; id++) {
        deixis_node *label = &parser->labels[id];
        const char *kind = read_field(&cursor);
        label->name = read_field(&cursor);
        label->role = read_field(&cursor);
        label->group = read_field(&cursor);
        if (!kind || !label->name)
            return set_error(error, "the deixis.labels metadata is corrupted: label %zu has no kind or name", id);
        label->is_intent = strcmp(kind, "intent") == 0;
    }
    return true;
}

static bool read_metadata(deixis_parser *parser, const char *path, deixis_error *error) {
    OrtModelMetadata *metadata = NULL;
    char *format = NULL, *input_type = NULL;
    bool ok = ORT(SessionGetModelMetadata(parser->session, &metadata)) &&
              ORT(ModelMetadataLookupCustomMetadataMap(metadata, parser->allocator, "deixis.format", &format)) &&
              ORT(ModelMetadataLookupCustomMetadataMap(metadata, parser->allocator, "deixis.input", &input_type)) &&
              ORT(ModelMetadataLookupCustomMetadataMap(metadata, parser->allocator, "deixis.labels",
                                                       &parser->label_text));
    if (ok && format && strcmp(format, FORMAT_VERSION) != 0)
        ok = set_error(error, "%s has format version %s; expected version " FORMAT_VERSION, path, format);
    if (ok && !(format && input_type && parser->label_text))
        ok = set_error(error, "%s was not written by deixis export --single-file", path);
    if (ok && strcmp(input_type, "text") != 0) ok = set_error(error, "%s takes token ids, not text", path);
    parser->allocator->Free(parser->allocator, format);
    parser->allocator->Free(parser->allocator, input_type);
    parser->ort->ReleaseModelMetadata(metadata);
    return ok && parse_labels(parser, error);
}

static bool find_optional_inputs(deixis_parser *parser, deixis_error *error) {
    size_t count = 0;
    if (!ORT(SessionGetOverridableInitializerCount(parser->session, &count))) return false;
    for (size_t i = 0; i < count; i++) {
        char *name;
        if (!ORT(SessionGetOverridableInitializerName(parser->session, i, parser->allocator, &name))) return false;
        parser->has_context |= strcmp(name, "context") == 0;
        parser->has_values |= strcmp(name, "values") == 0;
        parser->allocator->Free(parser->allocator, name);
    }
    return true;
}

deixis_parser *deixis_open(const char *model_path, deixis_error *error) {
    disable_telemetry();
    const OrtApi *ort = OrtGetApiBase()->GetApi(MIN_API_VERSION);
    if (!ort) {
        set_error(error, "onnxruntime must be 1.%d or later; got %s", MIN_API_VERSION,
                  OrtGetApiBase()->GetVersionString());
        return NULL;
    }
    deixis_parser *parser = calloc(1, sizeof *parser);
    if (!parser) {
        set_error(error, "out of memory");
        return NULL;
    }
    parser->ort = ort;
    if (create_session(parser, model_path, error) && read_metadata(parser, model_path, error) &&
        find_optional_inputs(parser, error))
        return parser;
    deixis_close(parser);
    return NULL;
}

void deixis_close(deixis_parser *parser) {
    if (!parser) return;
    if (parser->label_text) parser->allocator->Free(parser->allocator, parser->label_text);
    free(parser->labels);
    parser->ort->ReleaseSession(parser->session);
    parser->ort->ReleaseEnv(parser->env);
    free(parser);
}

enum { MAX_INPUT_COUNT = 6 }; /* text, intents, entities, context, resolve and value_index */

typedef struct {
    const char *names[MAX_INPUT_COUNT];
    OrtValue *values[MAX_INPUT_COUNT];
    size_t count;
} input_list;

/* Appends a tensor to `inputs`, and sets `*data` to its buffer. It is a vector if `column_count` is 0. */
static bool add_input(const deixis_parser *parser, input_list *inputs, const char *name, ONNXTensorElementDataType type,
                      size_t row_count, size_t column_count, void **data, deixis_error *error) {
    const int64_t shape[] = {(int64_t)row_count, (int64_t)column_count};
    OrtValue **value = &inputs->values[inputs->count];
    inputs->names[inputs->count++] = name;
    return ORT(CreateTensorAsOrtValue(parser->allocator, shape, column_count ? 2 : 1, type, value)) &&
           ORT(GetTensorMutableData(*value, data));
}

static bool find_label_id(const deixis_parser *parser, bool is_intent, const char *name, int32_t *id,
                          deixis_error *error) {
    for (*id = 0; (size_t)*id < parser->label_count; ++*id)
        if (parser->labels[*id].is_intent == is_intent && strcmp(parser->labels[*id].name, name) == 0) return true;
    return set_error(error, "the model has no %s named '%s'", is_intent ? "intent" : "slot", name);
}

static bool add_bytes(const deixis_parser *parser, input_list *inputs, const char *name, const char *text,
                      size_t length, deixis_error *error) {
    void *data;
    if (!add_input(parser, inputs, name, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, length, 0, &data, error)) return false;
    if (length) memcpy(data, text, length);
    return true;
}

static bool add_intents(const deixis_parser *parser, input_list *inputs, const deixis_options *options,
                        deixis_error *error) {
    void *data;
    if (!options->intents) return true;
    if (!add_input(parser, inputs, "intents", ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, options->intent_count, 0, &data,
                   error))
        return false;
    for (size_t i = 0; i < options->intent_count; i++)
        if (!find_label_id(parser, true, options->intents[i], (int32_t *)data + i, error)) return false;
    return true;
}

static bool add_entities(const deixis_parser *parser, input_list *inputs, const deixis_options *options,
                         size_t text_length, deixis_error *error) {
    void *data;
    if (!options->entity_count) return true;
    if (!add_input(parser, inputs, "entities", ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, options->entity_count, 3, &data,
                   error))
        return false;
    for (size_t i = 0; i < options->entity_count; i++) {
        const deixis_entity *entity = &options->entities[i];
        int32_t *row = (int32_t *)data + 3 * i;
        if (entity->span.start >= entity->span.end || entity->span.end > text_length)
            return set_error(error, "entities[%zu].span must satisfy start < end <= %zu; got start %zu, end %zu", i,
                             text_length, entity->span.start, entity->span.end);
        row[0] = (int32_t)entity->span.start;
        row[1] = (int32_t)entity->span.end;
        if (!find_label_id(parser, false, entity->slot, &row[2], error)) return false;
    }
    return true;
}

static bool add_context(const deixis_parser *parser, input_list *inputs, const deixis_request *request,
                        deixis_error *error) {
    void *data;
    const char *intent = request->context_intent, *slot = request->context_slot;
    if (!intent) return !slot || set_error(error, "context_slot '%s' requires context_intent", slot);
    if (!parser->has_context) return set_error(error, "context_intent requires a model trained with dialogue contexts");
    return add_input(parser, inputs, "context", ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, slot ? 2 : 1, 0, &data, error) &&
           find_label_id(parser, true, intent, data, error) &&
           (!slot || find_label_id(parser, false, slot, (int32_t *)data + 1, error));
}

static bool require_values(const deixis_parser *parser, deixis_error *error) {
    return parser->has_values || set_error(error, "the model has no input `values`: run deixis export again");
}

static bool add_resolve(const deixis_parser *parser, input_list *inputs, bool resolve, deixis_error *error) {
    void *data;
    if (!resolve) return true;
    if (!require_values(parser, error) ||
        !add_input(parser, inputs, "resolve", ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, 1, 0, &data, error))
        return false;
    *(int32_t *)data = 1;
    return true;
}

/* Runs the model on `inputs` and on the index of `values`, which may be NULL. */
static bool run_model(const deixis_parser *parser, input_list inputs, const deixis_values *values,
                      const char *const *output_names, size_t output_count, OrtValue **outputs, deixis_error *error) {
    if (values) {
        if (values->parser != parser) return set_error(error, "values was indexed by another parser");
        inputs.names[inputs.count] = "value_index";
        inputs.values[inputs.count++] = values->index;
    }
    return ORT(Run(parser->session, NULL, inputs.names, (const OrtValue *const *)inputs.values, inputs.count,
                   output_names, output_count, outputs));
}

static void release_values(const deixis_parser *parser, OrtValue **values, size_t count) {
    for (size_t i = 0; i < count; i++) parser->ort->ReleaseValue(values[i]);
}

typedef struct {
    void *data;
    size_t count; /* of elements */
} tensor_view;

static bool get_tensor_view(const deixis_parser *parser, OrtValue *value, tensor_view *view, deixis_error *error) {
    OrtTensorTypeAndShapeInfo *shape = NULL;
    bool ok = ORT(GetTensorTypeAndShape(value, &shape)) && ORT(GetTensorShapeElementCount(shape, &view->count)) &&
              ORT(GetTensorMutableData(value, &view->data));
    parser->ort->ReleaseTensorTypeAndShapeInfo(shape);
    return ok;
}

/* Copies `outputs` into one allocation that holds the result, then its nodes, their spans, the reason and the JSON. */
static deixis_result *build_result(const deixis_parser *parser, const tensor_view *outputs, deixis_error *error) {
    const int32_t *labels = outputs[LABELS].data, *parents = outputs[PARENTS].data;
    const int32_t *span_nodes = outputs[SPAN_NODES].data, *span_bounds = outputs[SPANS].data;
    size_t node_count = outputs[LABELS].count, span_count = outputs[SPAN_NODES].count;
    deixis_result *result = calloc(1, sizeof *result + node_count * sizeof(deixis_node) +
                                          span_count * sizeof(deixis_span) + outputs[REASON].count + 1 +
                                          outputs[JSON].count + 1);
    if (!result) {
        set_error(error, "out of memory");
        return NULL;
    }
    deixis_node *nodes = (deixis_node *)(result + 1);
    deixis_span *spans = (deixis_span *)(nodes + node_count);
    char *strings = (char *)(spans + span_count);
    for (size_t i = 0; i < node_count; i++) {
        if ((size_t)labels[i] >= parser->label_count) {
            set_error(error, "the deixis.labels metadata is corrupted: label %d is missing", (int)labels[i]);
            free(result);
            return NULL;
        }
        nodes[i] = parser->labels[labels[i]];
    }
    for (size_t i = node_count; i-- > 1;) {
        nodes[i].next_sibling = nodes[parents[i]].first_child;
        nodes[parents[i]].first_child = &nodes[i];
    }
    for (size_t i = span_count; i-- > 0;) {
        spans[i] = (deixis_span){(size_t)span_bounds[2 * i], (size_t)span_bounds[2 * i + 1]};
        nodes[span_nodes[i]].spans = &spans[i];
        nodes[span_nodes[i]].span_count++;
    }
    result->status = (deixis_status)(*(const int32_t *)outputs[STATUS].data);
    result->confidence = *(const float *)outputs[CONFIDENCE].data;
    if (result->status == DEIXIS_PARSED)
        result->root = nodes;
    else
        result->reason = memcpy(strings, outputs[REASON].data, outputs[REASON].count);
    if (outputs[JSON].count)
        result->json = memcpy(strings + outputs[REASON].count + 1, outputs[JSON].data, outputs[JSON].count);
    return result;
}

deixis_result *deixis_parse_request(const deixis_parser *parser, const char *text, size_t length,
                                    const deixis_request *request, deixis_error *error) {
    static const deixis_request DEFAULT_REQUEST = {0};
    if (!request) request = &DEFAULT_REQUEST;
    input_list inputs = {0};
    OrtValue *output_values[OUTPUT_COUNT] = {0};
    tensor_view outputs[OUTPUT_COUNT] = {0};
    size_t output_count = parser->has_values ? OUTPUT_COUNT : JSON;
    bool ok = add_bytes(parser, &inputs, "text", text, length, error) &&
              add_intents(parser, &inputs, &request->options, error) &&
              add_entities(parser, &inputs, &request->options, length, error) &&
              add_context(parser, &inputs, request, error) && add_resolve(parser, &inputs, request->resolve, error) &&
              run_model(parser, inputs, request->values, OUTPUT_NAMES, output_count, output_values, error);
    for (size_t i = 0; ok && i < output_count; i++) ok = get_tensor_view(parser, output_values[i], &outputs[i], error);
    deixis_result *result = ok ? build_result(parser, outputs, error) : NULL;
    release_values(parser, inputs.values, inputs.count);
    release_values(parser, output_values, OUTPUT_COUNT);
    return result;
}

deixis_result *deixis_parse(const deixis_parser *parser, const char *text, size_t length,
                            const deixis_options *options, deixis_error *error) {
    deixis_request request = {0};
    if (options) request.options = *options;
    return deixis_parse_request(parser, text, length, &request, error);
}

deixis_values *deixis_index_values(const deixis_parser *parser, const char *lines, size_t length, deixis_error *error) {
    enum { INDEX, INVALID_LINE, COUNT };
    static const char *const NAMES[] = {"new_value_index", "invalid_value_line"};
    input_list inputs = {0};
    OrtValue *outputs[COUNT] = {0};
    void *invalid_line = NULL;
    bool ok = require_values(parser, error) && add_bytes(parser, &inputs, "text", NULL, 0, error) &&
              add_bytes(parser, &inputs, "values", lines, length, error) &&
              run_model(parser, inputs, NULL, NAMES, COUNT, outputs, error) &&
              ORT(GetTensorMutableData(outputs[INVALID_LINE], &invalid_line));
    if (ok && *(int32_t *)invalid_line)
        ok = set_error(error, "line %d of the values must be valid UTF-8, and start with a slot name of the model",
                       (int)*(int32_t *)invalid_line);
    deixis_values *values = ok ? malloc(sizeof *values) : NULL;
    if (values) {
        *values = (deixis_values){parser, outputs[INDEX]};
        outputs[INDEX] = NULL;
    } else if (ok) {
        set_error(error, "out of memory");
    }
    release_values(parser, inputs.values, inputs.count);
    release_values(parser, outputs, COUNT);
    return values;
}

void deixis_free_values(deixis_values *values) {
    if (values) values->parser->ort->ReleaseValue(values->index);
    free(values);
}

void deixis_free(deixis_result *result) { free(result); }
