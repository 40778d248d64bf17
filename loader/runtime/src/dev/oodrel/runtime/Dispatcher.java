package dev.oodrel.runtime;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stands between one port's connections and Tomcat's containers. Each request goes to the
 * generation that serves when it arrives, and stays there through its error page and its
 * asynchronous steps.
 */
final class Dispatcher implements InvocationHandler {
    /** The note in which Tomcat keeps a container's own request and response objects. */
    private static final Integer CONTAINER_NOTE = 1;

    /** Tomcat has 32 notes, and reserves those up to 16. */
    private static final Integer PORT_NOTE = 30;

    private final Integer number;
    private final Method getNote;

    private Dispatcher(int number) throws NoSuchMethodException {
        this.number = number;
        getNote = Reflect.type("org.apache.coyote.Request").getMethod("getNote", int.class);
    }

    static void install(int number, Object handler) throws NoSuchMethodException {
        Class<?> adapter = Reflect.type("org.apache.coyote.Adapter");
        ClassLoader tomcat = adapter.getClassLoader();
        Reflect.call(
                handler,
                "setAdapter",
                Proxy.newProxyInstance(tomcat, new Class<?>[] {adapter}, new Dispatcher(number)));
        // The server's own, which times asynchronous requests out, ends with its generation.
        ThreadFactory daemons =
                body -> {
                    Thread thread = new Thread(body, "oodrel-timeouts-" + number);
                    thread.setDaemon(true);
                    thread.setContextClassLoader(tomcat);
                    return thread;
                };
        Reflect.call(handler, "setUtilityExecutor", new ScheduledThreadPoolExecutor(1, daemons));
    }

    @Override
    public Object invoke(Object self, Method method, Object[] args) throws Throwable {
        try {
            if (args == null || args.length < 2) {
                return method.invoke(serving().adapter, args);
            }
            return method.getName().equals("service") ? serve(method, args) : goOn(method, args);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private Connectors.Port serving() {
        return Generations.serving.connectors.ports.get(number);
    }

    private Object serve(Method method, Object[] args) throws ReflectiveOperationException {
        Connectors.Port port = serving();
        AtomicInteger requests = port.generation.connectors.requests;
        requests.incrementAndGet();
        try {
            // It may have been found idle, and be closing, between the choice and the count.
            if (!port.generation.serves()) {
                return serve(method, args);
            }
            if (getNote.invoke(args[0], PORT_NOTE) != port) {
                assign(args[0], args[1], port);
            }
            return method.invoke(port.adapter, args);
        } finally {
            requests.decrementAndGet();
        }
    }

    private Object goOn(Method method, Object[] args) throws ReflectiveOperationException {
        Connectors.Port port = (Connectors.Port) getNote.invoke(args[0], PORT_NOTE);
        boolean begins = method.getName().equals("prepare") || method.getName().equals("log");
        if (port == null || (begins && port.generation.closed)) {
            port = serving();
            assign(args[0], args[1], port);
        }
        return method.invoke(port.adapter, args);
    }

    /** Tomcat reuses a request object, and with it those that it made for another generation. */
    private static void assign(Object request, Object response, Connectors.Port port) {
        Reflect.call(request, "setNote", CONTAINER_NOTE, null);
        Reflect.call(response, "setNote", CONTAINER_NOTE, null);
        Reflect.call(request, "setNote", PORT_NOTE, port);
    }
}
