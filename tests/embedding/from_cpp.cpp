// Calls the C example from C++ to test options, errors and threads. Prints one line for each parse.
#include <cstdio>
#include <memory>
#include <string>
#include <thread>

#include "deixis.h"

// Returns the error message, or the status and reason, or the intent and confidence.
static std::string summarize_parse(const deixis_parser *parser, const std::string &text,
                                   const deixis_options &options) {
    deixis_error error;
    std::unique_ptr<deixis_result, void (*)(deixis_result *)> result(
        deixis_parse(parser, text.data(), text.size(), &options, &error), deixis_free);
    if (!result) return error.message;
    if (!result->root) return std::to_string(result->status) + " " + result->reason;
    return std::string(result->root->name) + " " + std::to_string(result->confidence);
}

int main(int, char **argv) {
    deixis_parser *parser = deixis_open(argv[1], nullptr);
    const std::string text = "text Oyelaran Smith that I am late";
    const char *const intents[] = {"send_message", "play_music", "recipient"};
    const deixis_entity entities[] = {{{5, 19}, "recipient"}, {{5, 99}, "recipient"}, {{5, 19}, "send_message"}};
    const deixis_options cases[] = {
        {intents, 2, nullptr, 0},     {nullptr, 0, entities, 1}, // parsed
        {intents + 1, 1, nullptr, 0}, {intents, 0, nullptr, 0}, // declined
        {intents, 3, nullptr, 0},     {nullptr, 0, entities + 1, 1}, {nullptr, 0, entities + 2, 1}, // invalid
    };
    for (const deixis_options &options : cases) std::puts(summarize_parse(parser, text, options).c_str());
    std::puts(summarize_parse(parser, std::string(50'000'000, 'a'), {}).c_str());
    deixis_free(deixis_parse(parser, nullptr, 0, nullptr, nullptr));

    const std::string expected = summarize_parse(parser, text, {});
    bool first_matches = true, second_matches = true;
    auto compare_parses = [&](bool *matches) {
        for (int i = 0; i < 50; i++) *matches &= summarize_parse(parser, text, {}) == expected;
    };
    std::thread first_thread(compare_parses, &first_matches), second_thread(compare_parses, &second_matches);
    first_thread.join();
    second_thread.join();
    deixis_close(parser);
    deixis_close(nullptr);
    return first_matches && second_matches ? 0 : 1;
}
