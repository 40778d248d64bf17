package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;

/** Reports the web servers that Spring has started, and where their health endpoint is. */
final class Servers {

    private final List<Json> ports = new CopyOnWriteArrayList<>();
    private final Set<Object> seen = new CopyOnWriteArraySet<>();
    private volatile int mainPort;
    private volatile int managementPort;

    private final Generation generation;

    Servers(Generation generation) {
        this.generation = generation;
    }

    boolean any() {
        return !ports.isEmpty();
    }

    void add(Object event) throws Exception {
        Object server = Reflect.call(event, "getWebServer");
        if (!seen.add(server)) { // a parent context hears of it too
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
        if (!kind.equals("TomcatWebServer")) {
            generation.obstruct("its web server is " + kind + ", and a reload takes Tomcat");
        }
        if (kind.equals("TomcatWebServer")) {
            addTomcat(server, management);
        } else if (kind.equals("NettyWebServer")) {
            Object configuration = Reflect.call(Reflect.get(server, "httpServer"), "configuration");
            addPort(port, Reflect.test(configuration, "isSecure"), management);
            drain(new NettyServer(configuration));
        } else {
            addPort(port, configuresTls(management), management);
        }
        generation.connectors.reportTrialPorts();
        generation.report.add("servers", ports);
    }

    private void addTomcat(Object server, boolean management) {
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
                drain(new TomcatServer(protocol));
            }
        }
    }

    /** Later generations take over the first one's connections. */
    private void drain(Drain.Server server) {
        if (generation.isFirst()) {
            Drain.add(server);
        }
    }

    private void addPort(int port, boolean tls, boolean management) {
        boolean clientAuth =
                tls
                        && generation
                                .spring
                                .property(sslPrefix(management) + "client-auth")
                                .equalsIgnoreCase("need");
        ports.add(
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
    private String sslPrefix(boolean management) {
        String own = "management.server.ssl.";
        return management && (hasKey(own) || !generation.spring.property(own + "enabled").isEmpty())
                ? own
                : "server.ssl.";
    }

    private boolean hasKey(String prefix) {
        return !(generation.spring.property(prefix + "key-store")
                        + generation.spring.property(prefix + "certificate")
                        + generation.spring.property(prefix + "bundle"))
                .isEmpty();
    }

    boolean configuresTls(boolean management) {
        String prefix = sslPrefix(management);
        return hasKey(prefix)
                && !generation.spring.property(prefix + "enabled").equalsIgnoreCase("false");
    }

    void reportHealth() {
        Class<?> exposed =
                Reflect.type("org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints");
        if (exposed == null
                || mainPort == 0
                || generation.spring.property("management.server.port").equals("-1")) {
            return;
        }
        Object health =
                Reflect.call(
                        Reflect.type("org.springframework.boot.actuate.endpoint.EndpointId"),
                        "of",
                        "health");
        for (Object name :
                Reflect.list(generation.spring.context, "getBeanNamesForType", exposed)) {
            Object path =
                    Reflect.call(
                            Reflect.call(generation.spring.context, "getBean", name),
                            "getPath",
                            health);
            if (path != null) {
                generation.report.add(
                        "health_port",
                        managementPort == 0 ? mainPort : managementPort,
                        "health_path",
                        (basePath() + path).replaceAll("/+", "/"));
            }
        }
    }

    private String basePath() {
        List<String> parts = new ArrayList<>();
        if (managementPort != 0) {
            parts.add(generation.spring.property("management.server.base-path"));
        } else if (Reflect.is(
                generation.spring.context,
                "org.springframework.web.context.WebApplicationContext")) {
            parts.add(
                    (String)
                            Reflect.call(
                                    Reflect.call(generation.spring.context, "getServletContext"),
                                    "getContextPath"));
            parts.add(generation.spring.property("spring.mvc.servlet.path"));
        } else {
            parts.add(generation.spring.property("spring.webflux.base-path"));
        }
        return "/" + String.join("/", parts) + "/";
    }
}
