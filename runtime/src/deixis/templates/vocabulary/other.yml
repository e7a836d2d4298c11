# Patterns for any language. `{template_word}` is a word of the templates, which a name may contain.
generated: >-
  {word}, {word}, {word} {word}, {word} {word}, {word} {template_word}, {template_word} {word}, {word}{template_word},
  {word} {digit}, {word} {word} {word}
device: >-
  {word}, {word} {word}, {word} {template_word}, {template_word} {word}, {word}{template_word}, {word}-{word},
  {word} {template_word} {word}, {word} {digit}
area: >-
  {word}, {word}, {word}, {word} {word}
floor: >-
  {word}, {word}, {word} {word}, {digit} {word}
message: >-
  {word} {template_word} {word}, {word} {word} {word}, {word} {word} {template_word} {word} {word}, {word} {word}
