package dev.oodrel.runtime;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Both JVMs are one instance to a service registry, since they have one address. So a held JVM says
 * nothing there: it neither registers too soon, nor takes the entry with it when it stops.
 */
final class Registrations {

    private static final String CLOUD = "org.springframework.cloud.client.serviceregistry.";
    private static final List<String> EUREKA_WRITES =
            Arrays.asList(
                    "register", "sendHeartBeat", "cancel", "statusUpdate", "deleteStatusOverride");
    private static final List<String> REGISTRY_WRITES =
            Arrays.asList("register", "deregister", "setStatus");

    private static final List<Runnable> AT_RELEASE = new CopyOnWriteArrayList<>();

    private Registrations() {}

    static void watch(Object context) {
        if (Work.moves && Reflect.type(CLOUD + "ServiceRegistry") != null) {
            Class<?> processor =
                    Reflect.type("org.springframework.beans.factory.config.BeanPostProcessor");
            Reflect.call(
                    Reflect.call(context, "getBeanFactory"),
                    "addBeanPostProcessor",
                    Reflect.proxy((self, method, args) -> sees(method, args), processor));
        }
    }

    private static Object sees(Method method, Object[] args) {
        if (args.length == 0) {
            return "oodrel";
        }
        try {
            if (method.getName().equals("postProcessBeforeInitialization")) {
                takeOver(args[0]);
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            Channel.problem("holding the registration", e);
        }
        return args[0];
    }

    private static void takeOver(Object bean) throws IllegalAccessException {
        if (Reflect.is(bean, "com.netflix.discovery.DiscoveryClient")) {
            takeOverEureka(bean);
        } else if (Reflect.is(bean, CLOUD + "AbstractAutoServiceRegistration")) {
            takeOverRegistry(bean);
        }
    }

    /** Eureka's client also speaks by itself, so it is held where it sends. */
    private static void takeOverEureka(Object client) throws IllegalAccessException {
        Object transport = Reflect.get(client, "eurekaTransport");
        Object sender = transport == null ? null : Reflect.get(transport, "registrationClient");
        if (sender == null) {
            return;
        }
        String sends = "com.netflix.discovery.shared.transport.";
        Reflect.set(
                transport,
                "registrationClient",
                Reflect.proxy(
                        (self, method, args) -> {
                            if (Work.held && EUREKA_WRITES.contains(method.getName())) {
                                return Reflect.call(
                                        Reflect.type(sends + "EurekaHttpResponse"),
                                        "status",
                                        method.getName().equals("register") ? 204 : 200);
                            }
                            return Reflect.invoke(method, sender, args);
                        },
                        Reflect.type(sends + "EurekaHttpClient")));
        Object replicator = Reflect.get(client, "instanceInfoReplicator");
        AT_RELEASE.add(
                () -> {
                    // The server keeps whichever entry changed last.
                    Reflect.call(
                            Reflect.call(
                                    Reflect.call(client, "getApplicationInfoManager"), "getInfo"),
                            "setIsDirty");
                    Reflect.call(replicator, "onDemandUpdate");
                });
    }

    /** Nacos, Consul and ZooKeeper register through this. */
    private static void takeOverRegistry(Object automatic) throws IllegalAccessException {
        Object registry = Reflect.get(automatic, "serviceRegistry");
        List<Object> registered = new CopyOnWriteArrayList<>();
        Reflect.set(
                automatic,
                "serviceRegistry",
                Reflect.proxy(
                        (self, method, args) -> {
                            if (method.getName().equals("register")) {
                                registered.add(args[0]);
                            } else if (method.getName().equals("deregister")) {
                                registered.remove(args[0]);
                            }
                            return Work.held && REGISTRY_WRITES.contains(method.getName())
                                    ? null
                                    : Reflect.invoke(method, registry, args);
                        },
                        Reflect.type(CLOUD + "ServiceRegistry")));
        AT_RELEASE.add(
                () ->
                        registered.forEach(
                                registration -> Reflect.call(registry, "register", registration)));
    }

    static void release() {
        AT_RELEASE.forEach(Runnable::run);
    }
}
