import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Makes every input of a single file required, because onnxruntime's Java package cannot pass an optional one. */
final class InputDefaults {
    private static final Set<String> OPTIONAL_INPUTS =
            Set.of("intents", "entities", "context", "values", "value_index", "resolve");
    private static final int GRAPH_FIELD_NUMBER = 7; // ModelProto.graph
    private static final int INITIALIZER_FIELD_NUMBER = 5; // GraphProto.initializer
    private static final int TENSOR_NAME_FIELD_NUMBER = 8; // TensorProto.name
    private static final int LENGTH_DELIMITED_WIRE_TYPE = 2;

    private InputDefaults() {}

    /** An input's default is the initializer with the same name, so this renames those initializers in place. */
    static void removeFrom(byte[] model) {
        try {
            for (var graph : findFields(ByteBuffer.wrap(model), GRAPH_FIELD_NUMBER)) {
                for (var initializer : findFields(graph, INITIALIZER_FIELD_NUMBER)) {
                    for (var name : findFields(initializer, TENSOR_NAME_FIELD_NUMBER)) {
                        if (OPTIONAL_INPUTS.contains(UTF_8.decode(name).toString())) name.put(0, (byte) '_');
                    }
                }
            }
        } catch (BufferUnderflowException | IllegalArgumentException error) {
            throw new IllegalArgumentException("the model is truncated, or is not an ONNX file", error);
        }
    }

    /** Returns the length-delimited fields of {@code message} with {@code fieldNumber}. All others must be varints. */
    private static List<ByteBuffer> findFields(ByteBuffer message, int fieldNumber) {
        var fields = new ArrayList<ByteBuffer>();
        while (message.hasRemaining()) {
            long tag = readVarint(message), length = readVarint(message);
            if (tag % 8 != LENGTH_DELIMITED_WIRE_TYPE) continue;
            if (tag / 8 == fieldNumber) fields.add(message.slice().limit((int) length));
            if (length < 0 || length > message.remaining()) throw new BufferUnderflowException();
            message.position(message.position() + (int) length);
        }
        return fields;
    }

    private static long readVarint(ByteBuffer message) {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte part = message.get();
            value |= (part & 127L) << shift;
            if (part >= 0) return value;
        }
    }
}
