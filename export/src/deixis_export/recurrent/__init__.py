"""Export of the taggers and the paraphrase generators to float graphs.

The graphs are built node by node around the ONNX LSTM operator, which accepts any sequence length. Each is checked
against torch at export.
"""
