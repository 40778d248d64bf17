package dev.oodrel.runtime;

import java.util.Collection;
import java.util.Collections;
import java.util.Properties;

/** Ends a generation that has lost the traffic, or will never get it. */
final class Retirement {
    private static final long POLL_MILLIS = 20;

    private static final String METERS = "io.micrometer.core.instrument.";

    /** Each of these has moved between two versions. */
    private static final String[] REACTOR = {
        "org.springframework.http.client.ReactorResourceFactory",
        "org.springframework.http.client.reactive.ReactorResourceFactory"
    };

    private static final String[] DATA_SOURCE = {
        "org.springframework.boot.autoconfigure.jdbc.DataSourceProperties",
        "org.springframework.boot.jdbc.autoconfigure.DataSourceProperties"
    };

    private final Generation old;

    private Retirement(Generation old) {
        this.old = old;
    }

    /** Main is the thread of a start that may not have ended, or null. */
    static void begin(Generation old, Thread main, long drainMillis) {
        Leaks.watch(old);
        Channel.daemon(
                "oodrel-retire-" + old.number, () -> new Retirement(old).run(main, drainMillis));
    }

    private void run(Thread main, long drainMillis) {
        try {
            old.enter();
            if (main != null) {
                main.interrupt();
                main.join();
            }
            drain(System.currentTimeMillis() + drainMillis);
            old.connectors.detachSessions();
            close();
            old.closed = true;
            Generations.serving.enter();
            old.own.end();
            Leaks.release(old);
            if (!old.isFirst()) {
                old.report.close();
            }
        } catch (Exception | LinkageError e) {
            e.printStackTrace();
            Channel.problem("ending generation " + old.number, e);
        } finally {
            old.closed = true;
        }
    }

    private void drain(long deadline) throws Exception {
        while (System.currentTimeMillis() < deadline
                && (WorkOrders.isWith(old) || old.connectors.busy() || old.own.hasTasks())) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    private void close() throws Exception {
        if (old.spring.context == null) {
            return;
        }
        Collection<Object> beans =
                Reflect.test(old.spring.context, "isActive")
                        ? old.spring.singletons().values()
                        : Collections.emptyList();
        for (Object bean : beans) {
            if (Reflect.is(bean, REACTOR) && Reflect.test(bean, "isUseGlobalResources")) {
                // It would shut down the event loops that the serving generation's clients use too.
                Reflect.call(bean, "setUseGlobalResources", false);
            }
        }
        for (Object context = old.spring.context;
                context != null;
                context = Reflect.call(context, "getParent")) {
            Reflect.call(context, "close");
        }
        for (Object bean : beans) {
            if (Reflect.is(bean, DATA_SOURCE)) {
                dropDatabase((String) Reflect.get(bean, "uniqueName"));
            } else if (Reflect.is(bean, METERS + "MeterRegistry")) {
                // Boot adds it to Micrometer's global registry, and never takes it out.
                Reflect.call(Reflect.type(METERS + "Metrics"), "removeRegistry", bean);
            } else if (Reflect.is(bean, METERS + "binder.logging.LogbackMetrics")) {
                removeLogListener(bean);
            }
        }
        // Spring finds a serialized bean factory by an id, which the end of another has just taken
        // away.
        Object factory = Reflect.call(Generations.serving.spring.context, "getBeanFactory");
        Reflect.call(factory, "setSerializationId", Reflect.call(factory, "getSerializationId"));
    }

    /** Closing leaves its listener with Logback, and with that all the generation's meters. */
    private static void removeLogListener(Object metrics) throws IllegalAccessException {
        Object logback = Reflect.get(metrics, "loggerContext");
        for (Object listener : (Collection<?>) Reflect.call(logback, "getCopyOfListenerList")) {
            if (listener.getClass().getEnclosingClass() == metrics.getClass()
                    && Reflect.get(listener, "this$0") == metrics) {
                Reflect.call(logback, "removeListener", listener);
            }
        }
    }

    /**
     * Boot makes up an H2 in memory for an application without a URL, and leaves its end to the
     * JVM's.
     */
    private static void dropDatabase(String name) {
        Class<?> driver = Reflect.type("org.h2.Driver");
        if (name == null || driver == null) {
            return;
        }
        Object connection =
                Reflect.call(
                        Reflect.call(driver, "load"),
                        "connect",
                        "jdbc:h2:mem:" + name + ";USER=sa",
                        new Properties());
        Reflect.call(Reflect.call(connection, "createStatement"), "execute", "SHUTDOWN");
    }
}
