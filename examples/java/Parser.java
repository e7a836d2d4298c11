import static java.nio.charset.StandardCharsets.UTF_8;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Runs a Deixis single-file model on onnxruntime's Java package. */
public final class Parser implements AutoCloseable {
    private static final String FORMAT_VERSION = "1";
    private static final Values NO_VALUES = new Values(new int[0], new long[] {0, 14});

    /** Known values, indexed by {@link #indexValues} for any number of parses. */
    public record Values(int[] index, long[] shape) {}

    /** The previous turn of a dialogue: its intent, and the slot that the program asked for or null. */
    public record Context(String intent, String slot) {}

    private final OrtEnvironment environment;
    private final OrtSession session;
    private final String[] labelLines;

    /**
     * Loads a file from {@code deixis export --single-file}.
     *
     * @throws IllegalStateException unless ORT_DISABLE_TELEMETRY is 1. Java cannot set an environment variable, and
     *     {@code OrtEnvironment.setTelemetry(false)} takes effect only after onnxruntime has started its telemetry.
     */
    public Parser(String modelPath) throws IOException, OrtException {
        if (!"1".equals(System.getenv("ORT_DISABLE_TELEMETRY"))) {
            throw new IllegalStateException(
                    "set the environment variable ORT_DISABLE_TELEMETRY=1, or onnxruntime sends telemetry");
        }
        environment = OrtEnvironment.getEnvironment(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
        environment.setTelemetry(false); // for Windows builds that use ETW, which ignore the variable
        try (var options = new OrtSession.SessionOptions()) {
            options.setIntraOpNumThreads(1);
            options.setMemoryPatternOptimization(false); // it would cache an allocation plan for every text length
            byte[] model = Files.readAllBytes(Paths.get(modelPath));
            InputDefaults.removeFrom(model);
            session = environment.createSession(model, options);
        }
        Map<String, String> metadata = session.getMetadata().getCustomMetadata();
        if (!FORMAT_VERSION.equals(metadata.get("deixis.format")) || !"text".equals(metadata.get("deixis.input"))) {
            session.close();
            throw new IllegalArgumentException(
                    modelPath + " is not a single file of format version " + FORMAT_VERSION + " that takes text");
        }
        if (!session.getOutputNames().contains("json")) {
            session.close();
            throw new IllegalArgumentException(modelPath + " has no output `json`: run deixis export again");
        }
        labelLines = metadata.get("deixis.labels").split("\n");
    }

    /**
     * Returns the JSON that {@code deixis parse} prints for the UTF-8 {@code text}.
     *
     * @param values known values in addition to the model's own, or null
     * @param context the previous turn, or null
     */
    public String parse(byte[] text, Values values, Context context) throws OrtException {
        int[] contextIds = {};
        if (context != null) {
            if (!session.getInputNames().contains("context")) {
                throw new IllegalArgumentException("context requires a model trained with dialogue contexts");
            }
            int slotId = context.slot() == null ? -1 : findLabelId("slot", context.slot());
            contextIds = new int[] {findLabelId("intent", context.intent()), slotId};
        }
        try (var outputs = runModel(text, new byte[0], values == null ? NO_VALUES : values, contextIds)) {
            return UTF_8.decode(getOutput(outputs, "json").getByteBuffer()).toString();
        }
    }

    /** Indexes UTF-8 {@code lines}, each of which has a slot name, a value and any synonyms, separated by tabs. */
    public Values indexValues(byte[] lines) throws OrtException {
        try (var outputs = runModel(new byte[0], lines, NO_VALUES, new int[0])) {
            int invalidLine = getOutput(outputs, "invalid_value_line").getIntBuffer().get();
            if (invalidLine > 0) {
                throw new IllegalArgumentException("line " + invalidLine
                        + " of the values must be valid UTF-8, and start with a slot name of the model");
            }
            OnnxTensor index = getOutput(outputs, "new_value_index");
            return new Values(index.getIntBuffer().array(), index.getInfo().getShape());
        }
    }

    private OrtSession.Result runModel(byte[] text, byte[] lines, Values values, int[] contextIds) throws OrtException {
        var tensors = new HashMap<String, OnnxTensor>();
        try {
            tensors.put("text", createTensor(text));
            tensors.put("intents", createTensor(IntStream.range(0, labelLines.length).toArray(), labelLines.length));
            tensors.put("entities", createTensor(new int[0], 0, 3));
            tensors.put("values", createTensor(lines));
            tensors.put("value_index", createTensor(values.index(), values.shape()));
            tensors.put("resolve", createTensor(new int[] {0}, 1));
            if (session.getInputNames().contains("context")) {
                tensors.put("context", createTensor(contextIds, contextIds.length));
            }
            return session.run(tensors);
        } finally {
            tensors.values().forEach(OnnxTensor::close);
        }
    }

    private OnnxTensor createTensor(int[] elements, long... shape) throws OrtException {
        return OnnxTensor.createTensor(environment, IntBuffer.wrap(elements), shape);
    }

    private OnnxTensor createTensor(byte[] bytes) throws OrtException {
        long[] shape = {bytes.length};
        return OnnxTensor.createTensor(environment, ByteBuffer.wrap(bytes), shape, OnnxJavaType.UINT8);
    }

    private int findLabelId(String kind, String name) {
        return IntStream.range(0, labelLines.length)
                .filter(id -> labelLines[id].startsWith(kind + "\t" + name + "\t"))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the model has no " + kind + " named '" + name + "'"));
    }

    private static OnnxTensor getOutput(OrtSession.Result outputs, String name) {
        return (OnnxTensor) outputs.get(name).orElseThrow();
    }

    @Override
    public void close() throws OrtException {
        session.close();
    }
}
