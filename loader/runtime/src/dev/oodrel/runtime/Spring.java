package dev.oodrel.runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.security.CodeSource;

/** Follows the start of a Spring Boot application, and reports its state. */
final class Spring {

    private static final String EVENTS = "org.springframework.boot.context.event.";
    private static final String AVAILABILITY =
            "org.springframework.boot.availability.AvailabilityChangeEvent";

    /** The loader that has Spring. */
    static volatile ClassLoader loader;

    static volatile Object context;
    private static volatile Object application;
    private static volatile Object environment;
    private static volatile String version = "";
    private static volatile String state = "";

    /** Set once the runners have returned. */
    private static volatile boolean ran;

    private Spring() {}

    static synchronized void runs(Object given) {
        // Spring Cloud runs applications of its own, inside the start and at each refresh.
        if (application != null && (!ran || Servers.any())) {
            return;
        }
        application = given;
        ran = false;
        loader = given.getClass().getClassLoader();
        Hook.finish();
        version =
                String.valueOf(
                        Reflect.call(
                                Reflect.type("org.springframework.boot.SpringBootVersion"),
                                "getVersion"));
        Class<?> listener = Reflect.type("org.springframework.context.ApplicationListener");
        Object listeners = Array.newInstance(listener, 1);
        Array.set(
                listeners, 0, Reflect.proxy((self, method, args) -> hears(method, args), listener));
        Reflect.call(given, "addListeners", listeners);
        if (Work.moves) {
            OwnThreads.watch();
        }
        Channel.report("spring", version);
        become("starting");
    }

    private static Object hears(Method method, Object[] args) {
        if (!method.getName().equals("onApplicationEvent")) {
            return method.getName().equals("toString")
                    ? "oodrel"
                    : (Object) false; // not asynchronous
        }
        // Every request is an event too, so most must cost next to nothing.
        String name = args[0].getClass().getName();
        if (name.endsWith("RequestHandledEvent")) {
            return null;
        }
        try {
            hears(name, args[0]);
        } catch (Throwable e) {
            Channel.problem("following " + name, e);
        }
        return null;
    }

    private static void hears(String name, Object event) throws Exception {
        if (name.endsWith("WebServerInitializedEvent")) {
            Servers.add(event);
        } else if (name.equals(AVAILABILITY) && ran) {
            changesAvailability(String.valueOf(Reflect.call(event, "getState")));
        } else if (name.endsWith(".ContextClosedEvent")
                && Reflect.call(event, "getSource") == context) {
            become("closed");
        } else if (name.startsWith(EVENTS) && Reflect.call(event, "getSource") == application) {
            advances(name.substring(EVENTS.length()), event);
        }
    }

    private static void advances(String step, Object event) {
        if (step.equals("ApplicationEnvironmentPreparedEvent")) {
            environment = Reflect.call(event, "getEnvironment");
        } else if (step.equals("ApplicationPreparedEvent")) {
            context = Reflect.call(event, "getApplicationContext");
            Registrations.watch(context);
        } else if (step.equals("ApplicationStartedEvent")) {
            Servers.reportHealth();
            Inventory.report();
            become("started");
        } else if (step.equals("ApplicationReadyEvent")) {
            ran = true;
            // A later listener may yet fail the start. From Boot 2.3 on, an event follows them all.
            if (Reflect.type(AVAILABILITY) == null) {
                changesAvailability("ACCEPTING_TRAFFIC");
            }
        }
    }

    private static void changesAvailability(String to) {
        if (to.equals("ACCEPTING_TRAFFIC")) {
            OwnThreads.report();
            become("ready");
        } else if (to.equals("REFUSING_TRAFFIC")) {
            become("refusing");
        }
    }

    static void fails(Object given, Throwable failure) {
        if (given == application) {
            Channel.report("failure", Failure.describe(failure));
            become("failed");
        }
    }

    private static synchronized void become(String next) {
        if (!state.equals("failed") && !state.equals(next)) {
            state = next;
            Channel.report("state", next);
        }
    }

    /** Returns "" for a property that is not set. Outside Spring, there are the JVM's own. */
    static String property(String name) {
        Object value =
                environment == null
                        ? System.getProperty(name)
                        : Reflect.call(environment, "getProperty", name);
        return value == null ? "" : value.toString().trim();
    }

    /** Reports a Boot whose servers the runtime can drain: 2.7 or later. */
    static boolean isRecent() {
        return version.matches("(2\\.7|[3-9])\\..*");
    }

    /** Returns the URL of the jar that a class came from, or "". */
    static String sourceOf(Class<?> type) {
        CodeSource source = type == null ? null : type.getProtectionDomain().getCodeSource();
        return source == null || source.getLocation() == null
                ? ""
                : source.getLocation().toString();
    }
}
