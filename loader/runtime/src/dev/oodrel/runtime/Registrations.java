package dev.oodrel.runtime;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;

/**
 * Both JVMs are one instance to a service registry, since they have one address. So a held JVM says
 * nothing there: it neither registers too soon, nor takes the entry with it when it stops.
 */
final class Registrations {

    private static final String CLOUD = "org.springframework.cloud.client.serviceregistry.";
    private static final String EUREKA = "com.netflix.discovery.";
    private static final List<String> EUREKA_WRITES =
            Arrays.asList("register", "cancel", "statusUpdate", "deleteStatusOverride");
    private static final List<String> REGISTRY_WRITES =
            Arrays.asList("register", "deregister", "setStatus");

    private static final long FIRST_PAUSE_MILLIS = 200;
    private static final long LAST_PAUSE_MILLIS = 60_000;

    /** What the application has registered through Spring Cloud, each with its registry. */
    private final Map<Object, Object> registered = new ConcurrentHashMap<>();

    /** A refresh of the configuration replaces it. */
    private volatile Object eureka;

    private volatile boolean eurekaMustAnswer;

    /** Set from a release until all work has ended. No other JVM keeps the entry alive so long. */
    private volatile boolean answerable;

    private final Work work;

    Registrations(Work work) {
        this.work = work;
    }

    void watch(Object context) {
        if (Work.moves && Reflect.type(CLOUD + "ServiceRegistry") != null) {
            answerable = !work.held;
            Class<?> processor =
                    Reflect.type("org.springframework.beans.factory.config.BeanPostProcessor");
            Reflect.call(
                    Reflect.call(context, "getBeanFactory"),
                    "addBeanPostProcessor",
                    Reflect.proxy((self, method, args) -> sees(method, args), processor));
        }
    }

    private Object sees(Method method, Object[] args) {
        if (args.length == 0) {
            return "oodrel";
        }
        try {
            if (method.getName().equals("postProcessBeforeInitialization")) {
                takeOver(args[0]);
            } else if (work.held && Reflect.is(args[0], EUREKA + "EurekaClientConfig")) {
                putOffFirstRegistration(args[0]);
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            Channel.problem("holding the registration", e);
        }
        return args[0];
    }

    private void takeOver(Object bean) throws IllegalAccessException {
        if (Reflect.is(bean, EUREKA + "DiscoveryClient")) {
            takeOverEureka(bean);
        } else if (Reflect.is(bean, CLOUD + "AbstractAutoServiceRegistration")) {
            takeOverRegistry(bean);
        }
    }

    /** With this setting the client registers in its constructor, before it can be held. */
    private void putOffFirstRegistration(Object config) {
        if (Reflect.test(config, "shouldEnforceRegistrationAtInit")) {
            eurekaMustAnswer = true;
            Reflect.call(config, "setShouldEnforceRegistrationAtInit", false);
        }
    }

    /** Eureka's client also speaks by itself, so it is held where it sends. */
    private void takeOverEureka(Object client) throws IllegalAccessException {
        Object transport = Reflect.get(client, "eurekaTransport");
        Object sender = transport == null ? null : Reflect.get(transport, "registrationClient");
        if (sender == null) {
            return;
        }
        Class<?> response = Reflect.type(EUREKA + "shared.transport.EurekaHttpResponse");
        InvocationHandler gate =
                (self, method, args) -> {
                    String name = method.getName();
                    boolean silent =
                            name.equals("sendHeartBeat")
                                    ? !answerable
                                    : work.held && EUREKA_WRITES.contains(name);
                    return silent
                            ? Reflect.call(response, "status", name.equals("register") ? 204 : 200)
                            : Reflect.invoke(method, sender, args);
                };
        Class<?> type = Reflect.type(EUREKA + "shared.transport.EurekaHttpClient");
        Reflect.set(transport, "registrationClient", Reflect.proxy(gate, type));
        eureka = client;
    }

    /** Nacos, Consul and ZooKeeper register through this. */
    private void takeOverRegistry(Object automatic) throws IllegalAccessException {
        Object registry = Reflect.get(automatic, "serviceRegistry");
        InvocationHandler gate =
                (self, method, args) -> {
                    if (method.getName().equals("register")) {
                        registered.put(args[0], registry);
                    } else if (method.getName().equals("deregister")) {
                        registered.remove(args[0]);
                    }
                    return work.held && REGISTRY_WRITES.contains(method.getName())
                            ? null
                            : Reflect.invoke(method, registry, args);
                };
        Class<?> type = Reflect.type(CLOUD + "ServiceRegistry");
        Reflect.set(automatic, "serviceRegistry", Reflect.proxy(gate, type));
    }

    synchronized void release() {
        answerable = true;
        registered.forEach((entry, registry) -> Reflect.call(registry, "register", entry));
        if (eureka != null) {
            registerWithEureka();
        }
    }

    /** The client's own way to send an update drops all but four a minute. */
    private void registerWithEureka() {
        Object instance =
                Reflect.call(Reflect.call(eureka, "getApplicationInfoManager"), "getInfo");
        // The server keeps whichever entry changed last. The client also sends it until it
        // succeeds.
        Reflect.call(instance, "setIsDirty");
        if (!eurekaMustAnswer) {
            // As at a start, nothing waits for Eureka, and the client logs a failure.
            Channel.daemon(
                    "oodrel-eureka", new FutureTask<>(() -> Reflect.call(eureka, "register")));
        } else if (!Reflect.test(eureka, "register")) {
            throw new IllegalStateException("Eureka refused the registration");
        }
    }

    /** The other JVM is about to register. */
    void hold() {
        if (!answerable) {
            return;
        }
        answerable = false;
        registered.forEach(
                (entry, registry) -> {
                    if (Reflect.is(entry, "com.alibaba.cloud.nacos.registry.NacosRegistration")) {
                        Channel.daemon("oodrel-nacos", () -> giveWayInNacos(registry, entry));
                    }
                });
    }

    /**
     * Nacos 2 keeps an entry for each connection, and lists both if their metadata differ. Only
     * then is it certain that this JVM's can go without a gap.
     */
    private void giveWayInNacos(Object registry, Object entry) {
        try {
            for (long pause = FIRST_PAUSE_MILLIS; pause < LAST_PAUSE_MILLIS; pause *= 2) {
                Thread.sleep(pause);
                if (answerable) {
                    return;
                }
                if (countInNacos(registry, entry) > 1) {
                    deregisterUnlessReleased(registry, entry);
                    return;
                }
            }
        } catch (InterruptedException | RuntimeException e) {
            System.err.println("oodrel: this JVM's entry stays in Nacos until it ends: " + e);
        }
    }

    private static long countInNacos(Object registry, Object entry) {
        Object naming = Reflect.call(registry, "namingService");
        Object service = Reflect.call(entry, "getServiceId");
        Object group = Reflect.call(Reflect.call(entry, "getNacosDiscoveryProperties"), "getGroup");
        String address = Reflect.call(entry, "getHost") + ":" + Reflect.call(entry, "getPort");
        return Reflect.list(naming, "getAllInstances", service, group, false).stream()
                .filter(instance -> address.equals(Reflect.call(instance, "toInetAddr")))
                .count();
    }

    private synchronized void deregisterUnlessReleased(Object registry, Object entry) {
        if (!answerable) {
            Reflect.call(registry, "deregister", entry);
        }
    }
}
