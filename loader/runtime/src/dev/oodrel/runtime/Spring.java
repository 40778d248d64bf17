package dev.oodrel.runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.security.CodeSource;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Follows the start of a Spring Boot application, and reports its state. */
final class Spring {

    private static final String EVENTS = "org.springframework.boot.context.event.";
    private static final String AVAILABILITY =
            "org.springframework.boot.availability.AvailabilityChangeEvent";

    volatile Object context;
    private volatile Object application;
    volatile Object environment;
    private volatile String version = "";
    private volatile String state = "";

    /** Set once the runners have returned. */
    private volatile boolean ran;

    private final Map<Object, String> names = new IdentityHashMap<>();

    /** How many singletons there were when their names were read. */
    private int named;

    private final Generation generation;

    Spring(Generation generation) {
        this.generation = generation;
    }

    synchronized void runs(Object given) {
        // Spring Cloud runs applications of its own, inside the start and at each refresh.
        if (application != null && (!ran || generation.servers.any())) {
            return;
        }
        application = given;
        ran = false;
        if (generation.loader == null) {
            generation.loader = given.getClass().getClassLoader();
        }
        if (!generation.isFirst()) {
            renewMainClass();
        }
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
        generation.threads.watchStart();
        generation.report.add("spring", version);
        become("starting");
    }

    /** Boot 2 finds it through the libraries' loader, for which it stays the first generation's. */
    private void renewMainClass() {
        Class<?> found = (Class<?>) Reflect.call(application, "getMainApplicationClass");
        if (found != null) {
            Reflect.call(application, "setMainApplicationClass", Reflect.type(found.getName()));
        }
    }

    private Object hears(Method method, Object[] args) {
        if (!method.getName().equals("onApplicationEvent")) {
            return method.getName().equals("toString")
                    ? "oodrel"
                    : (Object) false; // not asynchronous
        }
        // Every request is an event too, so most must cost next to nothing.
        String name = args[0].getClass().getName();
        if (name.endsWith("RequestHandledEvent")) {
            Requests.count(args[0]);
            return null;
        }
        try {
            hears(name, args[0]);
        } catch (Obstacle refused) {
            throw refused;
        } catch (Throwable e) {
            Channel.problem("following " + name, e);
        }
        return null;
    }

    private void hears(String name, Object event) throws Exception {
        if (name.endsWith("WebServerInitializedEvent")) {
            generation.servers.add(event);
        } else if (name.equals(AVAILABILITY) && ran) {
            changesAvailability(String.valueOf(Reflect.call(event, "getState")));
        } else if (name.endsWith(".ContextClosedEvent")
                && Reflect.call(event, "getSource") == context) {
            become("closed");
        } else if (name.startsWith(EVENTS) && Reflect.call(event, "getSource") == application) {
            advances(name.substring(EVENTS.length()), event);
        }
    }

    private void advances(String step, Object event) {
        if (step.equals("ApplicationEnvironmentPreparedEvent")) {
            environment = Reflect.call(event, "getEnvironment");
        } else if (step.equals("ApplicationPreparedEvent")) {
            context = Reflect.call(event, "getApplicationContext");
            generation.work.registrations.watch(context);
            Generations.prepared(generation);
        } else if (step.equals("ApplicationStartedEvent")) {
            generation.servers.reportHealth();
            Inventory.report(generation);
            become("started");
        } else if (step.equals("ApplicationReadyEvent")) {
            ran = true;
            // A later listener may yet fail the start. From Boot 2.3 on, an event follows them all.
            if (Reflect.type(AVAILABILITY) == null) {
                changesAvailability("ACCEPTING_TRAFFIC");
            }
        }
    }

    private void changesAvailability(String to) {
        if (to.equals("ACCEPTING_TRAFFIC")) {
            generation.threads.reportStart();
            become("ready");
        } else if (to.equals("REFUSING_TRAFFIC")) {
            become("refusing");
        }
    }

    void fails(Object given, Throwable failure) {
        if (given == application) {
            fails(failure);
        }
    }

    synchronized void fails(Throwable failure) {
        if (!state.equals("failed")) {
            generation.report.add("failure", Failure.describe(failure));
            become("failed");
        }
    }

    private synchronized void become(String next) {
        if (!state.equals("failed") && !state.equals(next)) {
            state = next;
            generation.report.add("state", next);
        }
    }

    /** Returns "" for a property that is not set. Outside Spring, there are the JVM's own. */
    String property(String name) {
        Object value =
                environment == null
                        ? System.getProperty(name)
                        : Reflect.call(environment, "getProperty", name);
        return value == null ? "" : value.toString().trim();
    }

    /** Returns the singletons that exist, by their names. */
    Map<String, Object> singletons() {
        Map<String, Object> beans = new LinkedHashMap<>();
        Object factory = Reflect.call(context, "getBeanFactory");
        for (Object name : Reflect.list(factory, "getSingletonNames")) {
            beans.put((String) name, Reflect.call(factory, "getSingleton", name));
        }
        return beans;
    }

    /** Returns null for an object that is no singleton. */
    synchronized String nameOf(Object bean) {
        int count =
                (Integer)
                        Reflect.call(Reflect.call(context, "getBeanFactory"), "getSingletonCount");
        if (count != named) {
            named = count;
            singletons().forEach((name, singleton) -> names.put(singleton, name));
        }
        return names.get(bean);
    }

    /** Reports a Boot whose servers the runtime can drain: 2.7 or later. */
    boolean isRecent() {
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
