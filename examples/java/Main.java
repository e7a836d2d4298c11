import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import ai.onnxruntime.OrtException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Parses each line of stdin, and prints one line of JSON for it. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        if (arguments.length < 1 || arguments.length > 2) {
            System.err.println("usage: java Main MODEL.onnx [VALUES] < LINES");
            System.exit(2);
        }
        // ISO 8859-1 maps each byte to one character, so invalid UTF-8 reaches the model unchanged and is declined.
        var reader = new BufferedReader(new InputStreamReader(System.in, ISO_8859_1));
        var output = new PrintStream(System.out, true, UTF_8);
        try (var parser = new Parser(arguments[0])) {
            var values = arguments.length > 1 ? parser.indexValues(Files.readAllBytes(Path.of(arguments[1]))) : null;
            for (String line; (line = reader.readLine()) != null; ) {
                output.println(parser.parse(line.getBytes(ISO_8859_1), values, null));
            }
        } catch (IOException | OrtException | IllegalArgumentException | IllegalStateException error) {
            System.err.println("Error: " + error.getMessage().strip());
            System.exit(1);
        }
    }
}
