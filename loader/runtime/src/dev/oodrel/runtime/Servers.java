package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;

/** Reports the web servers that Spring has started, and where their health endpoint is. */
final class Servers {

    private static final List<Json> PORTS = new CopyOnWriteArrayList<>();
    private static final Set<Object> SEEN = new CopyOnWriteArraySet<>();
    private static volatile int mainPort;
    private static volatile int managementPort;

    private Servers() {}

    static boolean any() {
        return !PORTS.isEmpty();
    }

    static void add(Object event) throws Exception {
        Object server = Reflect.call(event, "getWebServer");
        if (!SEEN.add(server)) { // a parent context hears of it too
            return;
        }
        int port = (Integer) Reflect.call(server, "getPort");
        boolean management =
                "management"
                        .equals(
                                Reflect.call(
                                        Reflect.call(event, "getApplicationContext"),
                                        "getServerNamespace"));
        if (management) {
            managementPort = port;
        } else {
            mainPort = port;
        }
        String kind = server.getClass().getSimpleName();
        if (kind.equals("TomcatWebServer")) {
            addTomcat(server, management);
        } else if (kind.equals("NettyWebServer")) {
            Object configuration = Reflect.call(Reflect.get(server, "httpServer"), "configuration");
            addPort(port, Reflect.test(configuration, "isSecure"), management);
            Drain.add(new NettyServer(configuration));
        } else {
            addPort(port, configuresTls(management), management);
        }
        Channel.report("servers", PORTS);
    }

    private static void addTomcat(Object server, boolean management) {
        for (Object connector :
                Reflect.list(
                        Reflect.call(Reflect.call(server, "getTomcat"), "getService"),
                        "findConnectors")) {
            Object protocol = Reflect.call(connector, "getProtocolHandler");
            if (Reflect.is(protocol, "org.apache.coyote.http11.AbstractHttp11Protocol")) {
                addPort(
                        (Integer) Reflect.call(connector, "getLocalPort"),
                        Reflect.test(protocol, "isSSLEnabled"),
                        management);
                Drain.add(new TomcatServer(protocol));
            }
        }
    }

    private static void addPort(int port, boolean tls, boolean management) {
        boolean clientAuth =
                tls
                        && Spring.property(sslPrefix(management) + "client-auth")
                                .equalsIgnoreCase("need");
        PORTS.add(
                Json.object(
                        "port",
                        port,
                        "tls",
                        tls,
                        "client_auth",
                        clientAuth,
                        "management",
                        management));
    }

    /** The management server takes the main one's TLS, unless it has settings of its own. */
    private static String sslPrefix(boolean management) {
        String own = "management.server.ssl.";
        return management && (hasKey(own) || !Spring.property(own + "enabled").isEmpty())
                ? own
                : "server.ssl.";
    }

    private static boolean hasKey(String prefix) {
        return !(Spring.property(prefix + "key-store")
                        + Spring.property(prefix + "certificate")
                        + Spring.property(prefix + "bundle"))
                .isEmpty();
    }

    static boolean configuresTls(boolean management) {
        String prefix = sslPrefix(management);
        return hasKey(prefix) && !Spring.property(prefix + "enabled").equalsIgnoreCase("false");
    }

    static void reportHealth() {
        Class<?> exposed =
                Reflect.type("org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints");
        if (exposed == null
                || mainPort == 0
                || Spring.property("management.server.port").equals("-1")) {
            return;
        }
        Object health =
                Reflect.call(
                        Reflect.type("org.springframework.boot.actuate.endpoint.EndpointId"),
                        "of",
                        "health");
        for (Object name : Reflect.list(Spring.context, "getBeanNamesForType", exposed)) {
            Object path =
                    Reflect.call(Reflect.call(Spring.context, "getBean", name), "getPath", health);
            if (path != null) {
                Channel.report(
                        "health_port",
                        managementPort == 0 ? mainPort : managementPort,
                        "health_path",
                        (basePath() + path).replaceAll("/+", "/"));
            }
        }
    }

    private static String basePath() {
        List<String> parts = new ArrayList<>();
        if (managementPort != 0) {
            parts.add(Spring.property("management.server.base-path"));
        } else if (Reflect.is(
                Spring.context, "org.springframework.web.context.WebApplicationContext")) {
            parts.add(
                    (String)
                            Reflect.call(
                                    Reflect.call(Spring.context, "getServletContext"),
                                    "getContextPath"));
            parts.add(Spring.property("spring.mvc.servlet.path"));
        } else {
            parts.add(Spring.property("spring.webflux.base-path"));
        }
        return "/" + String.join("/", parts) + "/";
    }
}
