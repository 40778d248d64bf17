import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.jar.Manifest;

/**
 * Parses each line of a file, given in hexadecimal, as the JDK does, or prints its own arguments.
 */
public class Oracle {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("arguments")) {
            for (int i = 1; i < args.length; i++) {
                System.out.println(hex(args[i]));
            }
            return;
        }
        for (String line : Files.readAllLines(Path.of(args[1]))) {
            System.out.println(
                    parse(args[0], new ByteArrayInputStream(HexFormat.of().parseHex(line))));
        }
    }

    private static String parse(String format, ByteArrayInputStream text) {
        Map<String, String> values = new TreeMap<>();
        try {
            if (format.equals("properties")) {
                Properties properties = new Properties();
                properties.load(text);
                properties.forEach((key, value) -> values.put(hex(key), hex(value)));
            } else {
                String value = new Manifest(text).getMainAttributes().getValue("Class-Path");
                if (value != null) {
                    values.put(hex("class-path"), hex(value));
                }
            }
        } catch (Exception malformed) {
            return "malformed";
        }
        return values.toString();
    }

    private static String hex(Object text) {
        return HexFormat.of().formatHex(text.toString().getBytes(StandardCharsets.UTF_8));
    }
}
