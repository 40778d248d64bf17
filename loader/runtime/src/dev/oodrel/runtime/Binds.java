package dev.oodrel.runtime;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/** Asks the keeper before a web server takes its port. Other ports are left alone. */
final class Binds {

    private static final int SOL_SOCKET = 1;
    private static final int SO_REUSEPORT = 15;

    /** A JVM beside another is of no use without the keeper, so it waits longer for one. */
    private static final int SECONDS_ALONE = 10;

    private static final int SECONDS_BESIDE = 60;

    private static final Map<Integer, CompletableFuture<String[]>> ANSWERS =
            new ConcurrentHashMap<>();
    private static final Map<Integer, Json> BINDS = new TreeMap<>();

    private static final Pattern HTTP_SERVER =
            Pattern.compile(
                    "^(org\\.apache\\.tomcat|org\\.eclipse\\.jetty|sun\\.net\\.httpserver)\\.| io\\.undertow\\.Undertow ");

    /** Set if ports move between JVMs. */
    static boolean move;

    private Binds() {}

    /** Returns the address to bind in place of the given one. */
    static synchronized Object ask(Object channel, Object given) throws Exception {
        int port = given instanceof InetSocketAddress ? ((InetSocketAddress) given).getPort() : 0;
        Generation generation = Generation.current();
        if (generation.connectors.isOnTrial(port)) {
            return new InetSocketAddress("127.0.0.1", 0);
        }
        if (port == 0 || !move || !generation.isFirst()) {
            return given;
        }
        Spring spring = generation.spring;
        boolean management = spring.property("management.server.port").equals(String.valueOf(port));
        String caller = callers();
        // Beans that a filter needs are made inside Tomcat's start too, and may have ports.
        boolean tomcat =
                caller.startsWith("org.apache.tomcat.") && caller.contains(".TomcatWebServer ");
        if (!(tomcat
                || management
                || spring.property("server.port").equals(String.valueOf(port)))) {
            return given;
        }
        String address = textOf(((InetSocketAddress) given).getAddress());
        boolean netty = NettyServer.observed && caller.startsWith("io.netty.");
        boolean drains = spring.isRecent() && (tomcat || netty);
        String speaks =
                netty || HTTP_SERVER.matcher(caller).find()
                        ? beyondHttp(generation, management)
                        : "the application's own protocol";
        CompletableFuture<String[]> answer = new CompletableFuture<>();
        ANSWERS.put(port, answer);
        report(port, address, drains, speaks, "");
        String[] way = await(answer);
        report(port, address, drains, speaks, way[0]);

        if (way[0].equals("refused")) {
            throw new BindException(
                    "oodrel: the JVM that runs has port "
                            + port
                            + " in another way, so it cannot be shared");
        }
        if (!way[0].equals("plain")) {
            reusePort(channel);
        }
        return way[0].equals("relayed") ? new InetSocketAddress(way[1], port) : given;
    }

    static void answer(int port, String way, String address) {
        CompletableFuture<String[]> waiting = ANSWERS.get(port);
        if (waiting != null) {
            waiting.complete(new String[] {way, address});
        }
    }

    private static String[] await(CompletableFuture<String[]> answer) throws Exception {
        try {
            return answer.get(Work.beside ? SECONDS_BESIDE : SECONDS_ALONE, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            return new String[] {"plain", ""};
        }
    }

    private static void report(
            int port, String address, boolean drains, String speaks, String way) {
        BINDS.put(
                port,
                Json.object(
                        "port", port, "address", address, "drains", drains, "speaks", speaks, "way",
                        way));
        List<Json> all = new ArrayList<>(BINDS.values());
        Channel.report("binds", all);
    }

    /** Java binds any wildcard to both families, unless it is told to keep to IPv4. */
    private static String textOf(InetAddress address) {
        if (!address.isAnyLocalAddress()) {
            return address.getHostAddress();
        }
        return Boolean.getBoolean("java.net.preferIPv4Stack") ? "0.0.0.0" : "";
    }

    private static String beyondHttp(Generation generation, boolean management) {
        if (generation.servers.configuresTls(management)) {
            return "TLS";
        }
        return generation.spring.property("server.http2.enabled").equalsIgnoreCase("true")
                ? "HTTP/2"
                : "";
    }

    /** Lists the classes that have led to the bind, the nearest first. */
    private static String callers() {
        StringBuilder names = new StringBuilder();
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String name = frame.getClassName();
            if (!name.startsWith("dev.oodrel.runtime.")
                    && !name.startsWith("sun.nio.")
                    && !name.startsWith("java.")) {
                names.append(name).append(' ');
            }
        }
        return names.toString();
    }

    @SuppressWarnings("unchecked")
    private static void reusePort(Object channel) throws IOException, ReflectiveOperationException {
        if (!(channel instanceof ServerSocketChannel)) {
            Reflect.call(Reflect.call(channel, "config"), "setReusePort", true); // Netty's epoll
        } else if (System.getProperty("java.specification.version").equals("1.8")) {
            Reflect.call(
                    Class.forName("sun.nio.ch.Net"),
                    "setIntOption0",
                    Reflect.get(channel, "fd"),
                    false,
                    SOL_SOCKET,
                    SO_REUSEPORT,
                    1,
                    false);
        } else {
            Object option = StandardSocketOptions.class.getField("SO_REUSEPORT").get(null);
            ((ServerSocketChannel) channel).setOption((SocketOption<Boolean>) option, true);
        }
    }
}
