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

    private Binds() {}

    /** Returns the address to bind in place of the given one. */
    static synchronized Object ask(Object channel, Object given) throws Exception {
        int port = given instanceof InetSocketAddress ? ((InetSocketAddress) given).getPort() : 0;
        boolean management = Spring.property("management.server.port").equals(String.valueOf(port));
        boolean tomcat = port != 0 && isCalledBy("TomcatWebServer");
        if (port == 0
                || !(tomcat
                        || management
                        || Spring.property("server.port").equals(String.valueOf(port)))) {
            return given;
        }
        String address = textOf(((InetSocketAddress) given).getAddress());
        boolean drains = Spring.isRecent() && (tomcat || NettyServer.observed);
        String speaks =
                Servers.configuresTls(management)
                        ? "TLS"
                        : Spring.property("server.http2.enabled").equalsIgnoreCase("true")
                                ? "HTTP/2"
                                : "";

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

    private static boolean isCalledBy(String simpleName) {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().endsWith("." + simpleName)) {
                return true;
            }
        }
        return false;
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
