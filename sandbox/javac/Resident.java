import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import com.sun.tools.javac.api.JavacTool;
import com.sun.tools.javac.file.JavacFileManager;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;
import com.sun.tools.javac.util.Log;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.jar.JarFile;

import javax.tools.Diagnostic;

/**
 * Compiles on request until its input ends. A request is three lists of strings: options, sources
 * and the paths that are searched. The answer is javac's text, the marker, and a line of JSON.
 */
public class Resident {
    static final int MAX_MANAGERS = 24, MAX_OPEN_JARS = 600, MAX_REHEARSALS = 60;
    static final long REHEARSAL_NANOS = 4_000_000_000L, IDLE_SECONDS = 5;
    static final long MAX_IDLE_KB = 300 << 10,
            MAX_DESCRIPTORS = 4 * MAX_OPEN_JARS,
            MAX_THREADS = 64;

    static final JavacTool JAVAC = JavacTool.create();
    static final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();

    record Request(List<String> options, List<String> sources, List<String> paths) {}

    public static void main(String[] args) throws Exception {
        PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
        DataInputStream in = new DataInputStream(System.in);
        System.setIn(InputStream.nullInputStream());
        new Thread(() -> listen(in)).start();
        Managers managers = new Managers();
        Rehearsal rehearsal = new Rehearsal(args[1]);
        for (Request request = requests.take(); ; request = next(rehearsal)) {
            // Set each time, because a processor may have replaced them.
            System.setOut(out);
            System.setErr(out);
            StringJoiner found = new StringJoiner(",", "[", "]");
            boolean ok = false;
            try {
                ok = compile(request, managers, new PrintWriter(out, true, UTF_8), found, false);
            } catch (IllegalArgumentException badOption) {
                out.println(badOption.getMessage());
                found.add(
                        json(
                                "error",
                                "",
                                0,
                                0,
                                "",
                                String.valueOf(badOption.getMessage())
                                        .replaceFirst("^error: ", "")));
            } catch (RuntimeException crash) {
                Throwable cause = Objects.requireNonNullElse(crash.getCause(), crash);
                cause.printStackTrace(out);
                found.add(
                        json(
                                "error",
                                "",
                                0,
                                0,
                                "",
                                "the compiler or an annotation processor threw " + cause));
            }
            out.println(args[0] + "{\"ok\":" + ok + ",\"diagnostics\":" + found + "}");
            rehearsal.learn(request);
        }
    }

    static void listen(DataInputStream in) {
        try {
            while (true) requests.add(new Request(strings(in), strings(in), strings(in)));
        } catch (IOException ownerGone) {
            Runtime.getRuntime().halt(0);
        }
    }

    static List<String> strings(DataInputStream in) throws IOException {
        List<String> strings = new ArrayList<>();
        for (int n = in.readInt(); n > 0; n--)
            strings.add(new String(in.readNBytes(in.readInt()), UTF_8));
        return strings;
    }

    /**
     * Uses the wait to warm up and to give memory back. What processors leak, only an exit frees.
     */
    static Request next(Rehearsal rehearsal) throws Exception {
        while (requests.isEmpty() && rehearsal.step()) {}
        Request request = requests.poll(IDLE_SECONDS, TimeUnit.SECONDS);
        if (request == null) {
            System.gc();
            if (residentKB() > MAX_IDLE_KB && requests.isEmpty()) Runtime.getRuntime().halt(0);
            request = requests.take();
        }
        String[] open = new File("/proc/self/fd").list();
        if (open != null && open.length > MAX_DESCRIPTORS || Thread.activeCount() > MAX_THREADS)
            Runtime.getRuntime().halt(0);
        return request;
    }

    static long residentKB() {
        try (var lines = Files.lines(Path.of("/proc/self/status"))) {
            return lines.filter(l -> l.startsWith("VmRSS:"))
                    .mapToLong(l -> Long.parseLong(l.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException noProc) {
            return Runtime.getRuntime().totalMemory() >> 10;
        }
    }

    static boolean compile(
            Request request, Managers managers, Writer out, StringJoiner found, boolean yields)
            throws IOException {
        JavacFileManager files = managers.open(request);
        Context context = new Context();
        // A DiagnosticListener would silence javac's own text, so the log is tapped instead.
        context.put(
                Log.logKey,
                (Context.Factory<Log>)
                        c ->
                                new Log(c) {
                                    @Override
                                    protected void writeDiagnostic(JCDiagnostic d) {
                                        super.writeDiagnostic(d);
                                        if (d.getKind() != Diagnostic.Kind.NOTE)
                                            found.add(
                                                    json(
                                                            d,
                                                            getDiagnosticFormatter()
                                                                    .formatMessage(
                                                                            d, Locale.ROOT)));
                                    }
                                });
        try {
            JavacTask task =
                    JAVAC.getTask(
                            out,
                            files,
                            null,
                            request.options,
                            null,
                            files.getJavaFileObjectsFromStrings(request.sources),
                            context);
            // Otherwise undecodable bytes go to the manager's own log, and fail nothing.
            files.setContext(context);
            if (yields)
                task.addTaskListener(
                        new TaskListener() {
                            @Override
                            public void started(TaskEvent event) {
                                if (!requests.isEmpty()) throw new CancellationException();
                            }
                        });
            return task.call();
        } finally {
            out.flush();
            files.flush();
            files.setContext(new Context()); // lets go of the symbols
        }
    }

    static String json(JCDiagnostic d, String message) {
        int line = (int) Math.max(d.getLineNumber(), 0), column = 0;
        if (line > 0) {
            String text =
                    Objects.requireNonNullElse(
                            d.getDiagnosticSource().getLine((int) d.getPosition()), "");
            int units = d.getDiagnosticSource().getColumnNumber((int) d.getPosition(), false) - 1;
            column = text.codePointCount(0, Math.max(0, Math.min(units, text.length()))) + 1;
        }
        String severity = d.getKind() == Diagnostic.Kind.ERROR ? "error" : "warning";
        return json(
                severity,
                d.getSource() == null ? "" : d.getSource().getName(),
                line,
                column,
                d.getCode(),
                message);
    }

    static String json(
            String severity, String file, int line, int column, String code, String message) {
        return "{\"severity\":%s,\"file\":%s,\"line\":%d,\"column\":%d,\"code\":%s,\"message\":%s}"
                .formatted(quote(severity), quote(file), line, column, quote(code), quote(message));
    }

    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c == '"' || c == '\\') quoted.append("\\u%04x".formatted((int) c));
            else quoted.append(c);
        }
        return quoted.append('"').toString();
    }

    /** Keeps a file manager, and so the indexes of its jars, for each recent set of options. */
    static class Managers {
        record Open(JavacFileManager files, List<JarFile> jars) {}

        final Map<List<?>, Open> recent = new LinkedHashMap<>(16, 0.75f, true);

        JavacFileManager open(Request request) throws IOException {
            // A manager remembers that a path was missing.
            List<?> key =
                    List.of(
                            request.options,
                            request.paths.stream().map(p -> new File(p).exists()).toList());
            Open open = recent.get(key);
            if (open != null) return open.files;
            open =
                    new Open(
                            JAVAC.getStandardFileManager(null, Locale.ROOT, null),
                            new ArrayList<>());
            for (String path : request.paths) {
                try {
                    // The search for processors opens each jar anew, but shares the index of one
                    // that is open.
                    if (new File(path).isFile()) open.jars.add(new JarFile(path));
                } catch (IOException leftToJavac) {
                }
            }
            recent.put(key, open);
            while (recent.size() > MAX_MANAGERS || recent.size() > 1 && openJars() > MAX_OPEN_JARS)
                closeOldest();
            return open.files;
        }

        int openJars() {
            return recent.values().stream().mapToInt(open -> open.jars.size()).sum();
        }

        void closeOldest() throws IOException {
            Open oldest = recent.remove(recent.keySet().iterator().next());
            oldest.files.close();
            for (JarFile jar : oldest.jars) jar.close();
        }
    }

    /**
     * Repeats the first requests without processors, into a spare directory, to get javac compiled.
     */
    static class Rehearsal {
        final Managers managers = new Managers();
        final Deque<Request> script = new ArrayDeque<>();
        final String spare;
        long spent, steps;

        Rehearsal(String spare) {
            this.spare = spare;
        }

        boolean over() {
            return spent > REHEARSAL_NANOS || steps >= MAX_REHEARSALS;
        }

        void learn(Request request) {
            if (over()) return;
            List<String> options = new ArrayList<>(request.options);
            options.removeIf(
                    option -> option.startsWith("-Xplugin") || option.startsWith("-proc:"));
            options.addAll(List.of("-proc:none", "-d", spare, "-s", spare, "-h", spare));
            script.addFirst(new Request(options, request.sources, request.paths));
        }

        boolean step() throws IOException {
            if (over()) {
                script.clear();
                while (!managers.recent.isEmpty()) managers.closeOldest();
                return false;
            }
            long start = System.nanoTime();
            script.addLast(script.removeFirst());
            try {
                compile(
                        script.getLast(),
                        managers,
                        Writer.nullWriter(),
                        new StringJoiner(""),
                        true);
            } catch (RuntimeException yieldedOrAlreadyReported) {
            }
            spent += System.nanoTime() - start;
            steps++;
            return true;
        }
    }
}
