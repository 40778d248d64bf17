package lazy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipFile;

/**
 * Looks nothing up on the class path, so the jars after its own stay closed. It is an agent too.
 */
public final class Lazy {

    private static final List<ZipFile> HELD = new ArrayList<>();

    public static void premain(String options) {}

    /** Holds each jar that it is given, and a deleted temporary copy of it. */
    public static void main(String[] jars) throws IOException, InterruptedException {
        for (String jar : jars) {
            HELD.add(new ZipFile(jar));
            File copy = File.createTempFile("copy", ".jar", new File("."));
            Files.write(copy.toPath(), Files.readAllBytes(Path.of(jar)));
            HELD.add(new ZipFile(copy, ZipFile.OPEN_READ | ZipFile.OPEN_DELETE));
        }
        System.out.println("lazy app ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}
