package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One generation's Tomcat connectors. The first generation's protocol handlers own the ports and
 * the connections for good. A candidate's listen on trial ports of loopback, until it takes those
 * over.
 */
final class Connectors {
    private static final String VIRTUAL_THREADS =
            "org.apache.tomcat.util.threads.VirtualThreadExecutor";

    /** One port as one generation has it. */
    static final class Port {
        final Generation generation;
        final Object handler;
        final Object adapter;
        final Object connector;
        final Map<String, String> settings;

        Port(Generation generation, Object handler) throws Exception {
            this.generation = generation;
            this.handler = handler;
            adapter = Reflect.call(handler, "getAdapter");
            connector = Reflect.get(adapter, "connector");
            settings = PortSettings.of(handler);
        }
    }

    final Map<Integer, Port> ports = new ConcurrentHashMap<>();

    /** The requests that a thread is working on. */
    final AtomicInteger requests = new AtomicInteger();

    /** Tomcat's contexts, each by the port that it had first and its path. */
    private final Map<String, Object> contexts = new ConcurrentHashMap<>();

    private final Generation generation;

    Connectors(Generation generation) {
        this.generation = generation;
    }

    /** The handler is about to bind. */
    void starts(Object handler) throws Exception {
        int number = (Integer) Reflect.call(handler, "getPort");
        if (!(generation.loader instanceof GenerationLoader)) {
            return;
        }
        if (number <= 0 || ports.containsKey(number)) {
            generation.obstruct("Tomcat has a connector with no fixed port of its own");
            return;
        }
        Object executor = Reflect.call(handler, "getExecutor");
        if (executor != null && !Reflect.is(executor, VIRTUAL_THREADS)) {
            generation.obstruct(
                    "Tomcat's threads come from the application's "
                            + executor.getClass().getName());
        }
        Port port = new Port(generation, handler);
        ports.put(number, port);
        addContexts(number, port.connector);
        if (generation.isFirst()) {
            Dispatcher.install(number, handler);
            attachSessions();
        }
    }

    private void addContexts(int number, Object connector) {
        Object engine = Reflect.call(Reflect.call(connector, "getService"), "getContainer");
        for (Object host : Reflect.list(engine, "findChildren")) {
            for (Object context : Reflect.list(host, "findChildren")) {
                if (!contexts.containsValue(context)) {
                    contexts.put(number + " " + Reflect.call(context, "getPath"), context);
                }
            }
        }
    }

    boolean isOnTrial(int number) {
        return !generation.serves() && ports.containsKey(number);
    }

    /**
     * Returns the property to read in place of the given one. The application must not learn of a
     * trial port.
     */
    Object propertyFor(Object connector, Object name) {
        boolean onTrial =
                !generation.serves()
                        && ports.values().stream().anyMatch(port -> port.connector == connector);
        return onTrial && name.equals("localPort") ? "port" : name;
    }

    void reportTrialPorts() {
        if (generation.serves()) {
            return;
        }
        List<Json> trials = new ArrayList<>();
        ports.forEach(
                (number, port) ->
                        trials.add(
                                Json.object(
                                        "port",
                                        number,
                                        "trial",
                                        Reflect.call(port.handler, "getLocalPort"))));
        generation.report.add("trial_ports", trials);
    }

    /** The handlers stay, so they must be what this generation would have made. */
    void checkAgainst(Connectors old) {
        if (!ports.keySet().equals(old.ports.keySet())) {
            throw new Obstacle(
                    "Tomcat's ports change from " + old.ports.keySet() + " to " + ports.keySet());
        }
        ports.forEach(
                (number, port) -> {
                    String changed =
                            Settings.firstDifference(old.ports.get(number).settings, port.settings);
                    if (changed != null) {
                        throw new Obstacle(
                                "Tomcat's setting " + changed + " changes, on port " + number);
                    }
                });
    }

    /**
     * The connectors exchange their handlers, so that the old one's end closes only the trial port.
     */
    void takeOver(Connectors old) throws IllegalAccessException {
        attachSessions();
        for (Map.Entry<Integer, Port> entry : ports.entrySet()) {
            Port port = entry.getValue();
            Object leaving = old.ports.get(entry.getKey()).connector;
            Reflect.set(port.connector, "protocolHandler", Reflect.get(leaving, "protocolHandler"));
            Reflect.set(leaving, "protocolHandler", port.handler);
        }
    }

    private void attachSessions() throws IllegalAccessException {
        for (Map.Entry<String, Object> context : contexts.entrySet()) {
            Sessions.attach(
                    context.getKey(), Reflect.call(context.getValue(), "getManager"), generation);
        }
    }

    void detachSessions() throws IllegalAccessException {
        for (Object context : contexts.values()) {
            Sessions.detach(Reflect.call(context, "getManager"), generation);
        }
    }

    /** Reports a request, a stream or a WebSocket that has yet to end. */
    boolean busy() throws IllegalAccessException {
        boolean busy = requests.get() > 0;
        for (Object context : contexts.values()) {
            busy |=
                    (Long) Reflect.call(context, "getInProgressAsyncCount") > 0
                            || hasWebSockets(context);
        }
        return busy;
    }

    private static boolean hasWebSockets(Object context) throws IllegalAccessException {
        Object servletContext = Reflect.call(context, "getServletContext");
        for (String api : new String[] {"jakarta", "javax"}) {
            Object container =
                    Reflect.call(
                            servletContext,
                            "getAttribute",
                            api + ".websocket.server.ServerContainer");
            if (container != null && !((Map<?, ?>) Reflect.get(container, "sessions")).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    /** Drops the pooled request objects and threads, which may hold on to a retired generation. */
    void renewPools() throws IllegalAccessException {
        for (Port port : ports.values()) {
            Object handler = Reflect.call(port.connector, "getProtocolHandler");
            Reflect.call(Reflect.call(handler, "getHandler"), "recycle");
            Object executor = Reflect.call(handler, "getExecutor");
            if (Reflect.is(executor, "org.apache.tomcat.util.threads.ThreadPoolExecutor")) {
                Reflect.call(executor, "contextStopping");
            }
        }
    }
}
