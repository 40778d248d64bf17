package dev.oodrel.runtime;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Counts the requests of Spring MVC, in a file without a name. It holds the failures, and then the
 * requests by their time, in four steps for each doubling of the milliseconds.
 */
final class Requests {
    private static final int STEPS = 96;

    /** Kept open, since oodrel reads it by its descriptor. */
    private static RandomAccessFile file;

    private static LongBuffer counts;
    private static volatile boolean broken;

    private Requests() {}

    static void count(Object event) {
        if (broken || !event.getClass().getName().endsWith(".ServletRequestHandledEvent")) {
            return;
        }
        try {
            // The error page follows a request that has been counted, and probes are no traffic.
            String path = (String) Reflect.call(event, "getRequestUrl");
            if (path.endsWith("/error") || path.contains("/actuator/")) {
                return;
            }
            boolean failed =
                    Reflect.test(event, "wasFailure")
                            || (Integer) Reflect.call(event, "getStatusCode") >= 500;
            long millis = Math.max(0, (Long) Reflect.call(event, "getProcessingTimeMillis"));
            add(failed, (int) Math.min(STEPS - 1, 4 * Math.log(millis + 1) / Math.log(2)));
        } catch (IOException | RuntimeException e) {
            broken = true;
            System.err.println("oodrel: the runtime cannot count requests: " + e);
        }
    }

    private static synchronized void add(boolean failed, int step) throws IOException {
        if (counts == null) {
            open();
        }
        counts.put(1 + step, counts.get(1 + step) + 1);
        if (failed) {
            counts.put(0, counts.get(0) + 1);
        }
    }

    private static void open() throws IOException {
        String name = "oodrel-requests-" + System.nanoTime();
        Path path = Report.create(name);
        file = new RandomAccessFile(path.toFile(), "rw");
        Files.delete(path);
        file.write(new byte[8 * (1 + STEPS)]);
        counts =
                file.getChannel()
                        .map(FileChannel.MapMode.READ_WRITE, 0, file.length())
                        .asLongBuffer();
        Channel.report("requests", Channel.descriptors(name).first());
    }
}
