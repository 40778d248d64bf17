package dev.oodrel.reload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

import javax.management.JMException;
import javax.management.ObjectName;

/** Answers oodrel's calls on a loopback port of its own. */
final class ControlServer {

    private static final int MAX_PATH_BYTES = 4096;

    private final byte[] authorization;
    private final Generations<?> generations;
    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool(ControlServer::daemon);

    /** Fair, so that of two reloads the later one stays. */
    private final Lock turn = new ReentrantLock(true);

    ControlServer(int port, String token, Generations<?> generations)
            throws IOException, InterruptedException, ExecutionException {
        this.authorization = ("Bearer " + token).getBytes(UTF_8);
        this.generations = generations;
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.setExecutor(threads);
        server.createContext("/", this::handle);
        // Started from a daemon thread, the server's thread is one too, and keeps no JVM alive.
        threads.submit(server::start).get();
    }

    void close() {
        server.stop(0);
        threads.shutdown();
    }

    private static Thread daemon(Runnable work) {
        Thread thread = new Thread(work, "oodrel-reload");
        thread.setDaemon(true);
        return thread;
    }

    private void handle(HttpExchange exchange) throws IOException {
        String given = exchange.getRequestHeaders().getFirst("Authorization");
        if (given == null || !MessageDigest.isEqual(given.getBytes(UTF_8), authorization)) {
            exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer");
            reply(exchange, 401, Json.error("the token is missing or wrong"));
            return;
        }
        String call = exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
        switch (call) {
            case "GET /biz":
                reply(exchange, 200, generations.status());
                break;
            case "PUT /biz":
                byte[] body = read(exchange.getRequestBody());
                inTurn(exchange, () -> reload(body));
                break;
            case "POST /biz/collect":
                inTurn(exchange, this::collect);
                break;
            default:
                reply(exchange, 404, Json.error("no such call: " + call));
        }
    }

    private void inTurn(HttpExchange exchange, Callable<String> call) throws IOException {
        int status = 200;
        String answer;
        turn.lock();
        try {
            answer = call.call();
        } catch (Throwable e) {
            // Bad jars mostly throw Errors, such as LinkageError and ServiceConfigurationError.
            Generation.warn(
                    exchange.getRequestMethod()
                            + " "
                            + exchange.getRequestURI()
                            + " failed; the old code keeps serving",
                    e);
            status = 422;
            answer = Json.error(e);
        } finally {
            turn.unlock();
        }
        reply(exchange, status, answer);
    }

    private String reload(byte[] directory) throws Exception {
        if (directory.length > MAX_PATH_BYTES) {
            throw new IOException("the path is longer than " + MAX_PATH_BYTES + " bytes");
        }
        generations.reload(new String(directory, UTF_8));
        return generations.status();
    }

    private String collect() throws JMException, InterruptedException {
        collectGarbage();
        if (generations.unfreed() > 0) {
            // What a finalizer or a cleaner holds is freed only by the collection after it has run.
            Thread.sleep(20);
            collectGarbage();
        }
        return generations.status();
    }

    private static void collectGarbage() throws JMException {
        WeakReference<Object> witness = new WeakReference<>(new Object());
        System.gc();
        if (witness.get() != null) {
            // Under -XX:+DisableExplicitGC every closed loader would look leaked. This is jcmd's
            // GC.run.
            ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "gcRun",
                            null,
                            null);
        }
    }

    /** Stops one byte past the longest path. */
    private static byte[] read(InputStream in) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (int b; body.size() <= MAX_PATH_BYTES && (b = in.read()) >= 0; ) {
            body.write(b);
        }
        return body.toByteArray();
    }

    private static void reply(HttpExchange exchange, int status, String json) throws IOException {
        byte[] body = json.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        // On a kept connection, Nagle's algorithm would hold the body back for 40 ms.
        exchange.getResponseHeaders().set("Connection", "close");
        try {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        } finally {
            exchange.close();
        }
    }
}
