package dev.oodrel.runtime;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFilePermissions;

/** A file of facts. It has no name, so it ends with the JVM. */
final class Report {
    private final String name;
    private final OutputStream lines;
    private boolean closed;

    Report(String prefix) throws IOException {
        name = prefix + System.nanoTime();
        Path file = create(name);
        lines = new FileOutputStream(file.toFile(), true);
        Files.delete(file);
    }

    static Path create(String name) throws IOException {
        // Memory takes a write on a full disk too.
        File memory = new File("/dev/shm");
        String dir = memory.canWrite() ? memory.getPath() : System.getProperty("java.io.tmpdir");
        return Files.createFile(
                Paths.get(dir, name),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    int descriptor() {
        return Channel.descriptors(name).first();
    }

    /** Appends one line. Its fields replace those of earlier lines. */
    synchronized void add(Object... namesAndValues) {
        if (closed) {
            return;
        }
        try {
            lines.write((Json.object(namesAndValues) + "\n").getBytes(StandardCharsets.US_ASCII));
        } catch (IOException e) {
            System.err.println("oodrel: the runtime cannot report: " + e);
        }
    }

    synchronized void close() throws IOException {
        closed = true;
        lines.close();
    }
}
